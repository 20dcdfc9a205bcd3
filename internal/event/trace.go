package event

import "time"

// Command opens the trace of a program. An import has no words.
type Command struct {
	At    time.Duration `json:"t"`
	Words []string      `json:"words,omitempty"`
}

// Exit is how the program ended. After a signal its status is 128 and the signal's number, as in a shell.
type Exit struct {
	At     time.Duration `json:"t"`
	Status int           `json:"status"`
	Signal string        `json:"signal,omitempty"`
}

// Output is what the program wrote to its terminal, escapes included.
type Output struct {
	At   time.Duration `json:"t"`
	Text string        `json:"text"`
	// SkippedBytes were written ahead of Text, and not kept.
	SkippedBytes int64 `json:"skipped_bytes,omitempty"`
}

// Tracing is how the tracer stands. A later one replaces it.
type Tracing struct {
	At time.Duration `json:"t"`
	// Absent is why there are no kernels.
	Absent string `json:"absent,omitempty"`
	// Partial is why some are missing, in a number that nobody knows.
	Partial string `json:"partial,omitempty"`
	// Dropped counts the records that were lost so far.
	Dropped int64 `json:"dropped,omitempty"`
}

// Class is the table that an activity belongs in.
type Class string

// The classes of activity.
const (
	Kernel Class = "kernel"
	Copy   Class = "copy" // also a memset, and a migration of unified memory
	Call   Class = "api"
	Range  Class = "range"
	Fault  Class = "fault"
)

// Activity declares something that a program does again and again. A kernel has one for each of its shapes.
type Activity struct {
	ID     int    `json:"id"`
	Class  Class  `json:"class"`
	Name   string `json:"name"`
	Device string `json:"device,omitempty"` // where it first ran
	Shape
}

// Queued names a kernel at its first launch, since its time may be long in coming.
type Queued struct {
	At   time.Duration `json:"t"`
	Name string        `json:"name"`
}

// Shape is how a kernel was launched. It is zero where that is unknown.
type Shape struct {
	Grid        [3]int `json:"grid,omitzero"`
	Block       [3]int `json:"block,omitzero"`
	Registers   int    `json:"registers,omitempty"`    // for each thread
	SharedBytes int    `json:"shared_bytes,omitempty"` // for each block, static and dynamic
}

// Capacity is what one SM of a device can hold at once.
type Capacity struct {
	Device      string `json:"device"`
	Capability  [2]int `json:"capability"`
	Threads     int    `json:"threads"`
	Blocks      int    `json:"blocks,omitempty"` // drivers before CUDA 11 do not say
	Registers   int    `json:"registers"`
	SharedBytes int    `json:"shared_bytes"`
}

// Stream declares a place where work happens in order: a CUDA stream, or without a device a thread's ranges.
type Stream struct {
	ID      int    `json:"id"`
	Device  string `json:"device,omitempty"`
	Process int    `json:"process,omitempty"`
	Name    string `json:"name"`
}

// Tallies holds what each activity did since its last row. At is when the newest of that ended.
type Tallies struct {
	At   time.Duration `json:"t"`
	Rows []TallyRow    `json:"v"`
}

// TallyRow is an activity's ID, a count, nanoseconds, and an amount: a copy's bytes, or faults.
type TallyRow [4]int64

// Spreads tells how an activity's times, and a copy's sizes, were spread since the last one.
type Spreads struct {
	Activity int    `json:"activity"`
	Time     Spread `json:"ns"`
	Size     Spread `json:"bytes,omitzero"`
}

// BusyStep is the time that each share in a [Busy] stands for.
const BusyStep = 50 * time.Millisecond

// Busy adds to the shares of time that a stream spent on kernels or copies, in steps from Start.
type Busy struct {
	Stream int           `json:"stream"`
	Class  Class         `json:"class"`
	Start  time.Duration `json:"t0"`
	Pct    []int         `json:"pct"`
}

// Launches holds single kernels, copies and ranges in order of their starts.
type Launches struct {
	Rows []LaunchRow `json:"v,omitempty"`
	// Omitted is a stretch of time with launches that were only counted.
	Omitted [2]time.Duration `json:"omitted,omitzero"`
}

// LaunchRow is an activity's ID, a stream's ID, and a start and a length in nanoseconds.
type LaunchRow [4]int64

// Stretch is all or part of a range that lasts long enough for the power sensor. It comes while the range is open.
type Stretch struct {
	Activity int           `json:"activity"`
	Start    time.Duration `json:"t0"`
	End      time.Duration `json:"t"`
}

func (*Command) Kind() string  { return "command" }
func (*Exit) Kind() string     { return "exit" }
func (*Output) Kind() string   { return "output" }
func (*Tracing) Kind() string  { return "tracing" }
func (*Activity) Kind() string { return "activity" }
func (*Queued) Kind() string   { return "queued" }
func (*Capacity) Kind() string { return "capacity" }
func (*Stream) Kind() string   { return "stream" }
func (*Tallies) Kind() string  { return "tallies" }
func (*Spreads) Kind() string  { return "spreads" }
func (*Busy) Kind() string     { return "busy" }
func (*Launches) Kind() string { return "launches" }
func (*Stretch) Kind() string  { return "stretch" }
