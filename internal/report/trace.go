package report

import (
	"fmt"
	"slices"
	"strings"

	"gpudyno/internal/event"
	"gpudyno/internal/plain"
	"gpudyno/internal/timeline"
	"gpudyno/internal/units"
)

// How many rows a table of a trace has for people. CSV and JSON have all.
const (
	rowsInText = 20
	rowsInPage = 200
)

// Ending says how a watched program ended, or is empty.
func Ending(exit *event.Exit) string {
	switch {
	case exit == nil:
		return ""
	case exit.Signal != "":
		return "was ended by " + exit.Signal
	}
	return fmt.Sprint("exited with status ", exit.Status)
}

// TraceWarning says why a program has no kernels or lacks some, or is empty.
func TraceWarning(tracing event.Tracing) string {
	if tracing.Absent != "" {
		return "No kernels: " + tracing.Absent + "."
	}
	var sentences []string
	if tracing.Partial != "" {
		sentences = append(sentences, "Some kernels are missing: "+tracing.Partial+".")
	}
	if tracing.Dropped > 0 {
		sentences = append(sentences, "Records dropped: "+units.Whole(tracing.Dropped)+". Counts and totals are short by that many launches, calls or ends of ranges.")
	}
	return strings.Join(sentences, " ")
}

// Occupancy words a kernel's, with what limits it.
func Occupancy(o timeline.Occupancy) string {
	if o == (timeline.Occupancy{}) {
		return units.Missing
	}
	return joinKnown(", by ", units.Percent(o.Pct), o.LimitedBy)
}

// Faults words the page faults of unified memory, or is empty.
func Faults(faults []timeline.Summary) string {
	var parts []string
	for _, fault := range faults {
		parts = append(parts, fault.Name+": "+units.Whole(fault.Amount)+".")
	}
	return strings.Join(parts, " ")
}

// program is the opening of a watched program's report.
func (r run) program() []block {
	if r.Trace == nil {
		return nil
	}
	command := block{Command: plain.Command(r.Trace.Words...)}
	if !r.IsTraced() {
		return []block{command}
	}
	var text string
	if exit := r.Trace.Exit; exit != nil {
		text = "It " + Ending(exit) + " after " + units.Span((exit.At - r.Trace.At).Seconds()) + "."
	}
	if energy := r.ProgramEnergy(); energy.Joules > 0 {
		text = joinKnown(" ", text, "Energy "+units.Joules(energy.Joules)+", at a mean of "+units.Watts(energy.Watts()))
		if gpus := len(r.Trace.Devices); gpus > 1 {
			text += " over " + units.Count(gpus, "GPU")
		}
		text += "."
	}
	return []block{command, {Text: text}, {Text: TraceWarning(r.Trace.Tracing), Tone: warning}}
}

// lastOutput is what a program had to say at its end, which would otherwise have gone with the dashboard.
func (r run) lastOutput() []block {
	const lines = 12
	if r.Trace == nil {
		return nil
	}
	return []block{{Verbatim: r.Trace.Output.Last(lines, r.Latest)}}
}

func (r run) addTrace(d *document, isPage bool) {
	most := rowsInText
	if isPage {
		most = rowsInPage
	}
	shown := func(class event.Class) (_ []timeline.Summary, footer block) {
		all := r.Trace.Summaries(class, r.Latest)
		if total := timeline.Total(all); len(all) > most {
			footer = block{Tone: aside, Text: fmt.Sprintf("These are the longest %d of %d, which come to %s and %s. For all of them: --table %s.",
				most, len(all), units.Count(int(total.Count), "time"), units.Nanoseconds(float64(total.Time)), tableOf(class))}
		}
		return all[:min(len(all), most)], footer
	}

	kernels, footer := shown(event.Kernel)
	d.add("Kernels", block{Table: timesTable(kernels).trimmed()}, footer)
	d.add("How the kernels were launched", block{Table: r.shapesTable(kernels)})
	copies, _ := shown(event.Copy)
	faults, _ := shown(event.Fault)
	d.add("Copies", block{Table: copiesTable(copies)}, block{Text: Faults(faults)})
	ranges, footer := shown(event.Range)
	d.add("NVTX ranges", block{Table: timesTable(ranges).trimmed()}, footer, block{Items: r.rangeEnergies()})
	calls, footer := shown(event.Call)
	d.add("CUDA calls", block{Table: timesTable(calls).trimmed()}, footer)
}

// breakable lets a kernel's name wrap ahead of its template arguments.
func breakable(name string) string {
	const longestWhole = 24
	if len(name) <= longestWhole {
		return name
	}
	return strings.Replace(name, "<", " <", 1)
}

func timesTable(summaries []timeline.Summary) *styledTable {
	const shareColumn = 3
	table := figureTable("count", "total", "share", "median", "min", "max")
	for _, s := range summaries {
		row := []string{breakable(s.Short), units.Whole(s.Count), units.Nanoseconds(float64(s.Time)), units.Percent(s.SharePct), "", "", ""}
		if times := s.Times(); times.IsKnown {
			copy(row[shareColumn+1:], []string{units.Nanoseconds(times.Median.Value), units.Nanoseconds(times.Min), units.Nanoseconds(times.Max)})
		}
		table.Rows = append(table.Rows, row)
		table.style(shareColumn, look{BarPct: s.SharePct})
	}
	return table
}

func (r run) shapesTable(kernels []timeline.Summary) *styledTable {
	table := figureTable("grid", "block", "regs", "shared", "occupancy")
	table.Columns = append(table.Columns, Column{Title: "limit"})
	for _, kernel := range kernels {
		shapes := kernel.Shapes()
		if len(shapes) == 0 {
			continue
		}
		shape, occupancy := shapes[0], r.Trace.Occupancy(shapes[0])
		grid := units.Extent(shape.Grid)
		if shape.Total.Count < kernel.Count {
			grid += ", …"
		}
		table.Rows = append(table.Rows, []string{breakable(kernel.Short), grid, units.Extent(shape.Block), fmt.Sprint(shape.Registers),
			units.Size(float64(shape.SharedBytes)), units.IfKnown(occupancy.Pct, units.Percent), strings.TrimSuffix(occupancy.LimitedBy, " memory")})
	}
	return table.trimmed()
}

func copiesTable(copies []timeline.Summary) *styledTable {
	table := figureTable("count", "total", "share", "median", "size", "speed")
	for i, row := range timesTable(copies).Rows {
		speed := units.IfKnown(copies[i].BytesPerSecond(), func(rate float64) string { return units.Rate(rate, event.Bytes) })
		table.Rows = append(table.Rows, append(row[:5], units.Size(float64(copies[i].Amount)), speed))
	}
	return table
}

func (r run) rangeEnergies() (items []item) {
	ranges := slices.DeleteFunc(r.Trace.Summaries(event.Range, r.Latest), func(s timeline.Summary) bool { return s.Energy.Joules == 0 })
	for _, s := range ranges[:min(len(ranges), rowsInText)] {
		items = append(items, item{s.Name, units.Joules(s.Energy.Joules) + " in " + units.Span(s.Energy.Seconds) + ", at a mean of " + units.Watts(s.Energy.Watts()) + "."})
	}
	return items
}
