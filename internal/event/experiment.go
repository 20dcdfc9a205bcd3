package event

import "time"

// Case declares one thing to be timed. A run declares all of its cases before the first begins.
type Case struct {
	ID         int    `json:"id"`
	Experiment string `json:"experiment"`
	Name       string `json:"name"`
	Params     Params `json:"params"`
	Device     string `json:"device"` // ID of the device that does the work
	Work       Work   `json:"work"`
	Peak       Peak   `json:"peak,omitzero"`
	Caption    string `json:"caption,omitempty"` // what the case does
	Limit      string `json:"limit,omitempty"`   // what keeps it from going faster
	// Group heads the cases that belong together, where their params alone would not.
	Group string `json:"group,omitempty"`
	// Baseline names the case of the same experiment and size that this one is set against.
	Baseline string `json:"baseline,omitempty"`
	Launch   Launch `json:"launch,omitzero"`
}

// ProgramExperiment is the experiment of a case that is the user's own program.
const ProgramExperiment = "command"

// IsVerifiable reports whether the case's output is checked, which that of a user's program cannot be.
func (c *Case) IsVerifiable() bool { return c.Experiment != ProgramExperiment }

// Params is what a case was run with.
type Params struct {
	N         int64  `json:"n,omitempty"`     // side of a square matrix
	Bytes     int64  `json:"bytes,omitempty"` // size of each array
	Precision string `json:"precision,omitempty"`
	Count     int64  `json:"count,omitempty"` // things to work on, where they are no matrix or array
	// Grid and Block are set where the user picked them; [Case.Launch] always has the shape.
	Grid  int `json:"grid,omitempty"`
	Block int `json:"block,omitempty"`
}

// Size is whichever size the case has, for ordering a sweep.
func (p Params) Size() int64 { return max(p.N, p.Bytes, p.Count) }

// Measure is what a case's rate counts.
type Measure string

// The measures of work.
const (
	Flops  Measure = "flops"
	Bytes  Measure = "bytes"
	Pixels Measure = "pixels"
	Lines  Measure = "lines"
	// Loads each wait for the one before, so the time of one is a latency.
	Loads Measure = "loads"
	// Items and Runs are a user's program's.
	Items Measure = "items"
	Runs  Measure = "runs"
)

// IsCounted reports whether the work is known only afterwards, from [Batch.Items].
func (m Measure) IsCounted() bool { return m == Items || m == Runs }

// Work is what one iteration does.
type Work struct {
	Measure Measure `json:"measure"`
	Flops   float64 `json:"flops,omitempty"`
	Bytes   float64 `json:"bytes,omitempty"` // the least that it must read and write
	Count   float64 `json:"count,omitempty"` // in any other measure
	// Streams says that Bytes really pass through the device's memory, once.
	Streams bool `json:"streams,omitempty"`
}

// Amount is the work in the case's own measure.
func (w Work) Amount() float64 {
	switch w.Measure {
	case Flops:
		return w.Flops
	case Pixels, Lines, Loads:
		return w.Count
	}
	return w.Bytes
}

// Peak is the hardware limit that a case is held against, in the case's measure.
// Arithmetic is stated for each cycle, because the clock is measured.
type Peak struct {
	Name      string  `json:"name"`
	PerSecond float64 `json:"per_s,omitempty"`
	PerCycle  float64 `json:"per_cycle,omitempty"`
}

// Begin marks the start of one round of a case. A [Result] ends it.
type Begin struct {
	Case int           `json:"case"`
	At   time.Duration `json:"t"`
}

// Phase is what the harness was doing during a batch.
type Phase string

// The phases of a run.
const (
	Timing  Phase = "timing" // separate samples, which give the median
	Holding Phase = "hold"   // launches back to back, which give power and energy
	Running Phase = "run"    // part of the window of a program; the last part has its one iteration
	Idling  Phase = "idle"   // nothing running; the batch belongs to no case
)

// Batch reports about 100 ms of work.
type Batch struct {
	Case       int           `json:"case"`
	Phase      Phase         `json:"phase"`
	Start      time.Duration `json:"t0"`
	End        time.Duration `json:"t"`
	Iterations int           `json:"n"`
	// Laps holds, for each sample, the nanoseconds that one iteration took.
	Laps []float64 `json:"ns,omitempty"`
	// KernelLaps is the kernel's part of each lap, where a lap is timed end to end.
	KernelLaps []float64 `json:"kernel_ns,omitempty"`
	// Items is how much a program did in its window, where that is known.
	Items float64 `json:"items,omitempty"`
	// ClockMHz is the SM clock, measured on the device after the batch.
	ClockMHz float64 `json:"mhz,omitempty"`
	// BlocksPerSM is how many of the launch's blocks the driver can keep on an SM at once.
	BlocksPerSM int `json:"blocks_per_sm,omitempty"`
}

// Status is how a case ended.
type Status string

// Only a case whose output was verified is OK, or a user's program that did not fail.
const (
	OK      Status = "ok"
	Skipped Status = "skipped"
	Failed  Status = "failed"
)

// Result ends a round of a case, or skips the case.
type Result struct {
	Case   int           `json:"case"`
	At     time.Duration `json:"t"`
	Status Status        `json:"status"`
	Reason string        `json:"reason,omitempty"`
}
