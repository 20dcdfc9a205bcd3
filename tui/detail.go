package tui

import (
	"fmt"
	"slices"

	"gpudyno/internal/event"
	"gpudyno/internal/timeline"
	"gpudyno/internal/units"
	"gpudyno/tui/canvas"
	"gpudyno/tui/chart"
)

// drawDetail shows one case's timings as they came, and as many of its figures as fit.
func drawDetail(c canvas.Canvas, s scene, of *timeline.Case) {
	r := of.ResultAt(s.revealed)
	if c.Height > 4 {
		c.CutTop(1)
	}
	title := []canvas.Span{canvas.Plain.Shouts(r.Name)}
	if r.Time.Known() {
		title = append(title, measureInk(r.Work.Measure).Shouts("  "+units.Seconds(r.Time.Value)), canvas.Muted.Says(" ±"+units.Percent(r.SpreadPct)))
	}
	drawRule(c.CutTop(1), title...)

	figures := figuresOf(r)
	if details := of.DetailsAt(s.revealed); len(details) > 0 {
		if d := (picture{details[0], of}).drawing(s); d.FewestRows(c.Width-1) <= c.Height {
			drawn := d.Draw(c.Part(1, 0, c.Width, min(d.Rows(c.Width-1), c.Height)))
			c.CutTop(drawn + 1)
		}
	}
	const lapRows = 6
	for _, figure := range figures[:min(len(figures), max(c.Height-max(c.Height*2/5, 1), 0))] {
		row := c.CutTop(1)
		row.CutLeft(9).Write(1, 0, canvas.Muted.Says(figure.Name))
		row.Write(0, 0, canvas.Plain.Says(figure.Value))
	}
	if laps := of.LapsUntil(s.revealed); r.Time.Known() && len(laps) > 0 {
		if c.Height > 3 {
			c.CutTop(1)
		}
		drawLaps(c.CutTop(lapRows), laps, measureInk(r.Work.Measure))
	}
}

// drawLaps charts the newest timings. The axis spans at least ±2%, so that a steady case looks steady.
func drawLaps(c canvas.Canvas, laps []float64, ink canvas.Ink) {
	labels := c.CutLeft(9)
	labels.CutRight(1)
	if laps = laps[max(len(laps)-c.Width, 0):]; len(laps) == 0 {
		return
	}
	low, high := slices.Min(laps), slices.Max(laps)
	middle := (low + high) / 2
	low, high = min(low, 0.98*middle), max(high, 1.02*middle)
	if labels.Height > 1 {
		labels.WriteRight(0, canvas.Muted.Says(units.Seconds(high)))
		labels.WriteRight(labels.Height-1, canvas.Muted.Says(units.Seconds(low)))
	} else {
		labels.Write(1, 0, canvas.Muted.Says("timings"))
	}
	chart.Spark(c, laps, low, high, ink)
}

// figuresOf lists what is known of a result, the most telling first.
func figuresOf(r timeline.Result) (figures []event.Fact) {
	add := func(isKnown bool, name, format string, args ...any) {
		if isKnown {
			figures = append(figures, event.Fact{Name: name, Value: fmt.Sprintf(format, args...)})
		}
	}
	measure := r.Work.Measure
	add(r.LatencyCycles > 0, "latency", "%s cycles, %s", units.Number(r.LatencyCycles), units.Seconds(r.LatencySeconds))
	add(r.OccupancyPct > 0, "warps", "%s occupancy", units.Occupancy(r.OccupancyPct))
	add(r.Speedup > 0 && r.Baseline != r.Name, "speed", "%s that of %s", units.Times(r.Speedup), r.Baseline)
	add(r.KernelSeconds > 0, "kernel", "%s of that", units.Seconds(r.KernelSeconds))
	add(r.PeakPct > 0, "peak", "%s of %s, %s", units.Percent(r.PeakPct), units.Rate(r.PeakRate, measure), r.Peak.Name)
	add(r.Watts.Known(), "power", "%s, %s each", units.Watts(r.Watts.Value), units.Joules(r.Joules.Value))
	add(r.WorkPerJoule.Known(), "yield", "%s", units.Efficiency(r.WorkPerJoule.Value, measure))
	add(!event.IsAbsent(r.TrafficGBs), "traffic", "%s", units.Reading(event.MemoryTraffic, r.TrafficGBs))
	add(!event.IsAbsent(r.SMActivePct), "SMs", "%s active", units.Percent(r.SMActivePct))
	add(r.Launch.Grid.X > 0, "launch", "%s", units.Launch(r.Launch))
	add(r.FallPct >= 1, "slowest", "%s down, at %s", units.Percent(r.FallPct), units.Clock(r.SlowestAt))
	add(r.ClockMHz > 0, "clock", "%s", units.Reading(event.GPUClock, r.ClockMHz))
	ran := units.Count(r.Iterations, "time")
	if r.IsVerifiable() {
		ran += ", verified"
	}
	add(r.Iterations > 0, "ran", "%s", ran)
	return figures
}
