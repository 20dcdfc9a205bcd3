package report

import (
	"bufio"
	"cmp"
	"errors"
	"strings"

	"gpudyno/internal/event"
	"gpudyno/internal/plain"
	"gpudyno/internal/timeline"
	"gpudyno/internal/units"
)

// OutputTable is the one of a watched program's tables that is plain text.
const OutputTable = "output"

func tableClasses() map[string]event.Class {
	return map[string]event.Class{"kernels": event.Kernel, "copies": event.Copy, "faults": event.Fault, "ranges": event.Range, "api": event.Call}
}

func tableOf(class event.Class) string {
	for name, its := range tableClasses() {
		if its == class {
			return name
		}
	}
	return ""
}

// CheckTable says why a table cannot be written in a format, or returns nil.
func CheckTable(name string, format Format) error {
	switch {
	case name == "" || name == OutputTable && format == Text || tableClasses()[name] != "" && format == CSV:
		return nil
	case name == OutputTable:
		return event.BadRequest("--table output is plain text: leave out --format")
	case tableClasses()[name] != "":
		return event.BadRequest("--table goes with --format csv")
	}
	return event.BadRequestf("there is no table %q: choose kernels, copies, faults, ranges, api or output", name)
}

// traceObject is what a watched program adds to a run's JSON.
type traceObject struct {
	Command *commandObject  `json:"command,omitempty"`
	Kernels []summaryObject `json:"kernels,omitzero"`
	Copies  []summaryObject `json:"copies,omitempty"`
	Faults  []summaryObject `json:"faults,omitempty"`
	Ranges  []summaryObject `json:"ranges,omitempty"`
	Calls   []summaryObject `json:"api,omitempty"`
}

type commandObject struct {
	Words          []string `json:"words,omitempty"`
	ExitStatus     *int     `json:"exit_status,omitempty"`
	Signal         string   `json:"signal,omitempty"`
	DurationS      number   `json:"duration_s,omitempty"`
	Devices        []string `json:"devices,omitempty"`
	EnergyJ        number   `json:"energy_j,omitempty"`
	PowerW         number   `json:"power_w,omitempty"`
	NoKernels      string   `json:"no_kernels,omitempty"`
	MissingKernels string   `json:"missing_kernels,omitempty"`
	Dropped        int64    `json:"dropped"`
}

type summaryObject struct {
	Name      string  `json:"name"`
	ShortName string  `json:"short_name,omitempty"`
	Count     int64   `json:"count"`
	TotalNS   *int64  `json:"total_ns,omitempty"`
	SharePct  *number `json:"share_pct,omitempty"`
	MeanNS    *number `json:"mean_ns,omitempty"`
	MedianNS  *number `json:"median_ns,omitempty"`
	MinNS     *number `json:"min_ns,omitempty"`
	MaxNS     *number `json:"max_ns,omitempty"`
	StddevNS  *number `json:"stddev_ns,omitempty"`

	*shapeObject               // the one with the most time
	Shapes       []shapeObject `json:"shapes,omitempty"` // if there are several

	Bytes       *int64  `json:"bytes,omitempty"`
	GBs         number  `json:"gb_per_s,omitempty"`
	MeanBytes   *number `json:"mean_bytes,omitempty"`
	MedianBytes *number `json:"median_bytes,omitempty"`
	MinBytes    *number `json:"min_bytes,omitempty"`
	MaxBytes    *number `json:"max_bytes,omitempty"`
	StddevBytes *number `json:"stddev_bytes,omitempty"`

	EnergyJ  number `json:"energy_j,omitempty"`
	PowerW   number `json:"power_w,omitempty"`
	MeteredS number `json:"metered_s,omitempty"`
}

type shapeObject struct {
	Launches     int64  `json:"launches"`
	Grid         [3]int `json:"grid"`
	Block        [3]int `json:"block"`
	Registers    int    `json:"registers"`
	SharedBytes  int    `json:"shared_bytes"`
	OccupancyPct number `json:"occupancy_pct,omitempty"`
	LimitedBy    string `json:"occupancy_limit,omitempty"`
}

func (r run) traceObject() traceObject {
	if !r.IsTraced() {
		return traceObject{}
	}
	energy := r.ProgramEnergy()
	o := traceObject{Kernels: r.summaryObjects(event.Kernel), Copies: r.summaryObjects(event.Copy), Faults: r.summaryObjects(event.Fault),
		Ranges: r.summaryObjects(event.Range), Calls: r.summaryObjects(event.Call),
		Command: &commandObject{Words: r.Trace.Words, Devices: r.Trace.Devices, EnergyJ: number(energy.Joules), PowerW: number(energy.Watts()),
			NoKernels: r.Trace.Tracing.Absent, MissingKernels: r.Trace.Tracing.Partial, Dropped: r.Trace.Tracing.Dropped}}
	if exit := r.Trace.Exit; exit != nil {
		o.Command.ExitStatus, o.Command.Signal, o.Command.DurationS = &exit.Status, exit.Signal, number((exit.At - r.Trace.At).Seconds())
	}
	if o.Kernels == nil && o.Command.NoKernels == "" && o.Command.MissingKernels == "" { // none is then a finding
		o.Kernels = []summaryObject{}
	}
	return o
}

func (r run) summaryObjects(class event.Class) (objects []summaryObject) {
	figures := func(s timeline.Statistics) (mean, median, least, most, deviation *number) {
		if !s.IsKnown {
			return nil, nil, nil, nil, nil
		}
		return ifRead(s.Mean), ifRead(s.Median.Value), ifRead(s.Min), ifRead(s.Max), ifRead(s.Deviation)
	}
	for _, s := range r.Trace.Summaries(class, r.Latest) {
		o := summaryObject{Name: s.Name, Count: s.Count, TotalNS: new(int64(s.Time)), SharePct: ifRead(s.SharePct),
			EnergyJ: number(s.Energy.Joules), PowerW: number(s.Energy.Watts()), MeteredS: number(s.Energy.Seconds)}
		o.MeanNS, o.MedianNS, o.MinNS, o.MaxNS, o.StddevNS = figures(s.Times())
		switch class {
		case event.Kernel:
			for _, a := range s.Shapes() {
				occupancy := r.Trace.Occupancy(a)
				o.Shapes = append(o.Shapes, shapeObject{a.Total.Count, a.Grid, a.Block, a.Registers, a.SharedBytes, number(occupancy.Pct), occupancy.LimitedBy})
			}
			if o.ShortName = s.Short; len(o.Shapes) > 0 {
				o.shapeObject = &o.Shapes[0]
			}
			if len(o.Shapes) == 1 {
				o.Shapes = nil
			}
		case event.Copy:
			o.Bytes, o.GBs = &s.Amount, number(s.BytesPerSecond()/giga)
			o.MeanBytes, o.MedianBytes, o.MinBytes, o.MaxBytes, o.StddevBytes = figures(s.Sizes())
		case event.Fault:
			o = summaryObject{Name: s.Name, Count: s.Amount}
		}
		objects = append(objects, o)
	}
	return objects
}

// traceRecords is one of a watched program's tables.
func (r run) traceRecords(class event.Class) [][]string {
	const times = "name count total_ns share_pct mean_ns median_ns min_ns max_ns stddev_ns "
	records := [][]string{strings.Fields(map[event.Class]string{
		event.Kernel: times + "short_name grid block registers shared_bytes occupancy_pct occupancy_limit",
		event.Copy:   times + "bytes gb_per_s mean_bytes median_bytes min_bytes max_bytes stddev_bytes",
		event.Range:  times + "energy_j power_w metered_s",
		event.Call:   times,
		event.Fault:  "name count",
	}[class])}
	for _, o := range r.summaryObjects(class) {
		cells := []any{o.Name, &o.Count, o.TotalNS, o.SharePct, o.MeanNS, o.MedianNS, o.MinNS, o.MaxNS, o.StddevNS}
		switch shape := o.shapeObject; {
		case class == event.Kernel && shape != nil:
			extent := func(sizes [3]int) string { return plain.ASCII(units.Extent(sizes)) }
			cells = append(cells, o.ShortName, extent(shape.Grid), extent(shape.Block), new(int64(shape.Registers)), new(int64(shape.SharedBytes)),
				shape.OccupancyPct, shape.LimitedBy)
		case class == event.Kernel:
			cells = append(cells, o.ShortName, nil, nil, nil, nil, nil, nil)
		case class == event.Copy:
			cells = append(cells, o.Bytes, o.GBs, o.MeanBytes, o.MedianBytes, o.MinBytes, o.MaxBytes, o.StddevBytes)
		case class == event.Range:
			cells = append(cells, o.EnergyJ, o.PowerW, o.MeteredS)
		}
		records = append(records, record(cells[:len(records[0])]...))
	}
	return records
}

// writeTable writes one table of a watched program. Its output is written as it is read, however long it is.
func writeTable(out *bufio.Writer, r run, name string, read func(event.Sink) error) error {
	if name == OutputTable {
		r.OnOutput = func(line string) { _, _ = out.WriteString(plain.Line(line) + "\n") } // Flush reports a failure
	}
	err := read(r.Add)
	switch {
	case err != nil || r.Trace == nil:
		return cmp.Or(err, errors.New("--table is for a program that was watched, and this run has none"))
	case name == OutputTable:
		r.Trace.Output.Finish()
		return nil
	}
	return writeCSV(out, r.traceRecords(tableClasses()[name]))
}
