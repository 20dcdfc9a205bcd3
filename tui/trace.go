package tui

import (
	"cmp"
	"slices"
	"strings"

	"gpudyno/internal/event"
	"gpudyno/internal/plain"
	"gpudyno/internal/report"
	"gpudyno/internal/timeline"
	"gpudyno/internal/units"
	"gpudyno/tui/canvas"
)

// traceViews are those of a watched program.
func (s *session) traceViews() []view {
	return []view{s.traceTable(event.Kernel, "kernels"), &launchView{},
		s.traceTable(event.Copy, "copies"), s.traceTable(event.Range, "ranges"), s.traceTable(event.Call, "calls")}
}

func (s *session) traceTable(class event.Class, title string) view {
	return &traceTable{charts: &s.charts, class: class, title: title}
}

// traceTable is one class of a program's work, beside the charts and over its output.
type traceTable struct {
	charts *charts
	class  event.Class
	title  string
	picked *timeline.Family // nil follows the longest
	rows   list
	isWide bool
}

func (t *traceTable) name(s scene) string {
	if s.IsTraced() && (t.class == event.Kernel || s.Trace.Has(t.class)) {
		return t.title
	}
	return ""
}

// summaries also keeps the mark on the picked row, since rows change places as their totals grow.
func (t *traceTable) summaries(s scene) []timeline.Summary {
	summaries := s.Trace.Summaries(t.class, s.at)
	t.rows.index = max(slices.IndexFunc(summaries, func(each timeline.Summary) bool { return each.Family == t.picked }), 0)
	return summaries
}

func (t *traceTable) bindings(s scene) []binding {
	return append([]binding{
		upDown("row", "pick a row", func(by int) {
			summaries := t.summaries(s)
			if t.rows.move(by, len(summaries)); len(summaries) > 0 {
				t.picked = summaries[t.rows.index].Family
			}
		}),
		{keys: []string{"w"}, hint: "wide", help: "give the table the whole width, or bring the charts back", do: act(func(int) { t.isWide = !t.isWide })},
	}, t.charts.playhead.bindings(s)...)
}

func (t *traceTable) draw(c canvas.Canvas, s scene) {
	summaries := t.summaries(s)
	if warning := report.TraceWarning(s.Trace.Tracing); warning != "" && len(summaries) > 0 {
		const mostRows = 3
		c.CutTop(c.Part(0, 0, c.Width, mostRows).Paragraph(canvas.Warn.Says("▲ " + warning)))
	}
	if !s.Trace.Output.IsEmpty() && c.Height >= 16 {
		drawOutput(c.CutBottom(max(c.Height/6, 3)), s)
		if c.Height >= 26 {
			c.CutBottom(1)
		}
	}
	if s.Trace.Output.IsEmpty() && c.Height >= 26 {
		c.CutBottom(1)
	}
	hasSensors := len(s.Tracks) > 0
	table := c
	switch {
	case t.isWide || c.Width < 70:
	case hasSensors:
		table = c.CutLeft(min(c.Width*56/100, 100))
		c.CutLeft(1 + min(c.Width/40, 2))
		t.drawCharts(c, s)
	default:
		lanes := table.CutBottom(min(len(busyStreams(s, "")), c.Height/4) + 2)
		drawLanesAlone(lanes, s, t.charts)
		table.CutBottom(table.Height / 24)
	}
	if len(summaries) == 0 {
		t.drawNone(table, s)
		return
	}
	picked := summaries[t.rows.index]
	if facts := t.facts(s, picked); table.Height >= 10 {
		nameRows := 0
		if picked.Name != picked.Short && table.Height >= 20 {
			nameRows = min(len(picked.Name)/table.Width+1, table.Height/8)
		}
		detail := table.CutBottom(min(1+len(facts)+nameRows, table.Height/2))
		table.CutBottom(1)
		drawFacts(detail, picked, facts)
	}
	if untimed := t.untimed(s); untimed != "" && table.Height >= 4 {
		under := table.CutBottom(max(table.Height-1-len(summaries), 1))
		under.CutLeft(1)
		under.Paragraph(canvas.Muted.Says(untimed))
	}
	drawSummaries(table, &t.rows, summaries, summaryColumns(s, t.class))
}

// untimed names the kernels that have no row yet, or is empty.
func (t *traceTable) untimed(s scene) string {
	if names := s.Trace.InFlight(s.at); t.class == event.Kernel && names != nil {
		return "Launched, no time yet: " + strings.Join(names, ", ")
	}
	return ""
}

func (t *traceTable) drawCharts(c canvas.Canvas, s scene) {
	streams := busyStreams(s, s.device)
	ranges := min(len(s.Trace.Stretches), 1)
	lanes := c.CutBottom(min(len(streams)+ranges, max(c.Height/5, 2)))
	if t.charts.draw(c, s); c.Width > gutter {
		drawLanes(lanes, s, t.charts.playhead.shown, streams)
	}
}

func (t *traceTable) drawNone(c canvas.Canvas, s scene) {
	drawRule(c.CutTop(1), canvas.Plain.Shouts(units.Capitalized(t.title)))
	c.CutTop(1)
	if warning := report.TraceWarning(s.Trace.Tracing); warning != "" {
		c.Paragraph(canvas.Warn.Says(warning))
	} else {
		c.Paragraph(canvas.Muted.Says(cmp.Or(t.untimed(s), "None so far.")))
	}
}

// facts is all that is known of a row, the most telling first.
func (t *traceTable) facts(s scene, of timeline.Summary) (facts []event.Fact) {
	add := func(name string, parts ...string) {
		facts = append(facts, event.Fact{Name: name, Value: strings.Join(parts, " ")})
	}
	add("total", units.Nanoseconds(float64(of.Time)), "in", units.Count(int(of.Count), map[event.Class]string{
		event.Kernel: "run", event.Copy: "transfer", event.Range: "range", event.Call: "call"}[t.class]))
	if times := of.Times(); times.IsKnown {
		add("each", between(units.Nanoseconds(times.Min), units.Nanoseconds(times.Max)))
	}
	if shapes := of.Shapes(); len(shapes) > 0 {
		shape := shapes[0]
		launch := units.Extent(shape.Grid) + " blocks of " + units.Extent(shape.Block)
		if shape.Grid == [3]int{1, 1, 1} {
			launch = "1 block of " + units.Extent(shape.Block)
		}
		if len(shapes) > 1 {
			launch += ", and more"
		}
		add("grid", launch)
		add("uses", units.Count(shape.Registers, "register")+",", units.Size(float64(shape.SharedBytes)), "shared")
		if occupancy := s.Trace.Occupancy(shape); occupancy != (timeline.Occupancy{}) {
			add("occupancy", report.Occupancy(occupancy))
		}
	}
	if sizes := of.Sizes(); sizes.IsKnown {
		add("moved", units.Size(float64(of.Amount)), "at", units.Rate(of.BytesPerSecond(), event.Bytes))
		add("sizes", between(units.Size(sizes.Min), units.Size(sizes.Max)))
		var faults []string
		for _, fault := range s.Trace.Summaries(event.Fault, s.at) {
			faults = append(faults, units.Whole(fault.Amount)+" on the "+strings.TrimSuffix(fault.Name, " page faults"))
		}
		if faults != nil {
			add("faults", strings.Join(faults, ", "))
		}
	}
	if energy := of.Energy; energy.Joules > 0 {
		add("energy", units.Joules(energy.Joules), "in", units.Span(energy.Seconds)+", at", units.Watts(energy.Watts()))
	} else if t.class == event.Range && len(s.Tracks) > 0 {
		add("energy", "needs a range of 1 s or more")
	}
	return facts
}

func between(least, most string) string {
	return strings.Join(slices.Compact([]string{least, most}), " to ")
}

func drawFacts(c canvas.Canvas, of timeline.Summary, facts []event.Fact) {
	drawRule(c.CutTop(1), inkOf(of.Family).Shouts(elided(of.Short, c.Width-2)))
	for _, fact := range facts {
		row := c.CutTop(1)
		row.CutLeft(11).Write(1, 0, canvas.Muted.Says(fact.Name))
		row.Write(0, 0, canvas.Plain.Says(fact.Value))
	}
	if c.CutLeft(1); c.Height > 0 {
		for y, line := range plain.Break(of.Name, c.Width) {
			c.Write(0, y, canvas.Muted.Says(line))
		}
	}
}

// inkOf stays the same for as long as the run lasts. Blue is kept for copies, as it is for memory in the charts.
func inkOf(family *timeline.Family) canvas.Ink {
	inks := [...]canvas.Ink{canvas.Green, canvas.Amber, canvas.Violet, canvas.Cyan, canvas.Pink}
	return cmp.Or(map[event.Class]canvas.Ink{event.Copy: canvas.Blue}[family.Class], inks[family.Number%len(inks)])
}

// elided shortens a name to a width. Kernels often differ only at the end, or in the one argument of a template.
func elided(name string, width int) string {
	const leastHead = 6
	runes := []rune(name)
	opening := slices.Index(runes, '<')
	switch {
	case len(runes) <= width || width < 2*leastHead || opening >= 0 && strings.Contains(name, ","):
		return name // the canvas cuts it
	case opening >= 0:
		if head := max(width-1-(len(runes)-opening), leastHead); head < opening-1 {
			return string(runes[:head]) + "…" + string(runes[opening:])
		}
		return name
	}
	head := (width - 1) * 2 / 5
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-1-head):])
}
