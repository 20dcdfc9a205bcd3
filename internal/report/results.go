package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpudyno/internal/event"
	"gpudyno/internal/timeline"
	"gpudyno/internal/units"
)

// notableFallPct is the least loss of speed that is worth a line when nothing throttled the case.
const notableFallPct = 5

func ran(results []timeline.Result) []timeline.Result {
	return slices.DeleteFunc(slices.Clone(results), func(r timeline.Result) bool { return r.Status == event.Skipped })
}

// resultTable sets one experiment's cases under their sizes, or for a sweep its sizes under their cases.
func resultTable(results []timeline.Result) *styledTable {
	const timeColumn, rateColumn, markColumn = 1, 4, 11
	table := figureTable("time", "kernel", "spread", "rate", "cycles", "ratio", "occupancy", "peak", "power", "energy", "")
	fastest := slices.MaxFunc(results, func(a, b timeline.Result) int { return cmp.Compare(a.Rate.Value, b.Rate.Value) })
	heading := func(r timeline.Result) string { return cmp.Or(units.Heading(r.Case), units.Missing) }
	label := func(r timeline.Result) string { return cmp.Or(r.Name, units.Missing) }
	if len(groupBy(results, label)) < len(results) {
		heading, label = label, func(r timeline.Result) string { return cmp.Or(units.Shape(r.Params), units.Missing) }
	}
	for _, g := range groupBy(results, heading) {
		if g.key != units.Missing {
			table.Rows = append(table.Rows, []string{g.key})
		}
		for _, result := range g.members {
			table.Rows = append(table.Rows, append([]string{label(result)}, resultCells(result)...))
			table.style(markColumn, look{Tone: standing(result)})
			if result.Status == event.Failed {
				table.style(timeColumn, look{Tone: failure})
			} else if result.Rate.Known() {
				table.style(rateColumn, look{BarPct: 100 * result.Rate.Value / fastest.Rate.Value})
			}
		}
	}
	return table.trimmed()
}

var marks = map[tone]string{good: "✓", warning: "!✓", failure: "✗"}

func standing(r timeline.Result) tone {
	switch {
	case r.Status != event.OK:
		return failure
	case len(r.Disturbed) > 0:
		return warning
	}
	return good
}

func resultCells(r timeline.Result) []string {
	if r.Status != event.OK {
		return []string{"FAILED", "", "", "", "", "", "", "", "", "", marks[failure]}
	}
	return []string{
		units.IfKnown(r.Time.Value, units.Seconds),
		units.IfKnown(r.KernelSeconds, units.Seconds),
		units.IfKnown(r.SpreadPct, func(pct float64) string { return "±" + units.Percent(pct) }),
		units.IfKnown(r.Rate.Value, func(rate float64) string { return units.Rate(rate, r.Work.Measure) }),
		units.IfKnown(r.LatencyCycles, units.Number),
		units.IfKnown(r.Speedup, units.Times),
		units.IfKnown(r.OccupancyPct, units.Occupancy),
		units.IfKnown(r.PeakPct, units.Percent),
		units.IfKnown(r.Watts.Value, units.Watts),
		units.IfKnown(r.Joules.Value, units.Joules),
		marks[standing(r)],
	}
}

// legend explains only the marks and columns that are in use.
func (r run) legend(results []timeline.Result) string {
	when := func(applies func(timeline.Result) bool, text string) string {
		if slices.ContainsFunc(results, applies) {
			return text
		}
		return ""
	}
	isTimed := func(r timeline.Result) bool { return r.Time.Known() }
	return joinKnown(" ",
		when(func(r timeline.Result) bool { return isTimed(r) && r.IsVerifiable() }, "✓ The output was verified."),
		when(func(r timeline.Result) bool { return isTimed(r) && !r.IsVerifiable() }, "✓ The program did not fail."),
		when(isTimed, "Time is the median of one iteration."),
		when(func(r timeline.Result) bool { return r.KernelSeconds > 0 }, "Beside a kernel time, it is end to end."),
		when(func(r timeline.Result) bool { return r.Speedup > 0 }, "A ratio is of rates, to the case that has 1.00×."),
		when(func(r timeline.Result) bool { return r.OccupancyPct > 0 }, "Occupancy is the share of the GPU's warps that a launch can fill."),
		when(func(r timeline.Result) bool { return r.Joules.Known() }, "Energy is for one iteration."),
		when(func(r timeline.Result) bool { return r.Rounds > 1 }, "Figures are medians over the rounds."),
		when(func(result timeline.Result) bool { return isTimed(result) && r.Header.Request.Quick },
			"A --quick run holds no load, so it gives no watts."),
		when(func(r timeline.Result) bool { return len(r.Disturbed) > 0 }, "! marks a disturbed result."))
}

// names lists cases without repeats, which a sweep would have.
func names(results []timeline.Result) string {
	var names []string
	for _, g := range groupBy(results, func(r timeline.Result) string { return r.Name }) {
		names = append(names, g.key)
	}
	return strings.Join(names, ", ")
}

// fullNames lists cases of any experiments.
func fullNames(results []timeline.Result) string {
	var parts []string
	for _, g := range groupBy(results, func(r timeline.Result) string { return r.Experiment + " " }) {
		parts = append(parts, g.key+names(g.members))
	}
	return strings.Join(parts, "; ")
}

func limits(results []timeline.Result) []item {
	var items []item
	timed := slices.DeleteFunc(slices.Clone(results), func(r timeline.Result) bool { return !r.Time.Known() })
	for _, g := range groupBy(timed, func(r timeline.Result) string { return r.Limit }) {
		items = append(items, item{names(g.members), g.key})
	}
	return items
}

func failures(results []timeline.Result) []block {
	var blocks []block
	for _, r := range results {
		if r.Status == event.Failed {
			blocks = append(blocks, block{Text: joinKnown(": ", "FAILED "+units.Case(r.Case), r.Reason), Tone: failure})
		}
	}
	return blocks
}

func skips(results []timeline.Result) []item {
	var items []item
	skipped := slices.DeleteFunc(slices.Clone(results), func(r timeline.Result) bool { return r.Status != event.Skipped })
	for _, g := range groupBy(skipped, func(r timeline.Result) string { return cmp.Or(r.Reason, "no reason was recorded") }) {
		items = append(items, item{fullNames(g.members), g.key})
	}
	return items
}

func disturbances(results []timeline.Result) []item {
	var items []item
	for _, g := range groupBy(results, func(r timeline.Result) string { return strings.Join(r.Disturbed, ", ") }) {
		items = append(items, item{fullNames(g.members), g.key})
	}
	return items
}

// slowdowns says how far speed fell in each held case that was throttled, or that slowed for no known reason.
func slowdowns(results []timeline.Result) []item {
	var items []item
	for _, r := range results {
		if r.HeldRate == 0 || len(r.Throttles) == 0 && r.FallPct < notableFallPct {
			continue
		}
		var causes []string
		for _, throttle := range r.Throttles {
			causes = append(causes, fmt.Sprintf("%s from %s", throttle.Reason, units.Clock(throttle.First)))
		}
		text := cmp.Or(strings.Join(causes, ", "), "no throttle was reported") + ". It held " + units.Rate(r.HeldRate, r.Work.Measure)
		if r.FallPct >= 0.05 { // what would not print as 0.0%
			text += fmt.Sprintf("; speed fell by %s at worst, at %s", units.Percent(r.FallPct), units.Clock(r.SlowestAt))
		}
		items = append(items, item{units.Case(r.Case), text + "."})
	}
	return items
}
