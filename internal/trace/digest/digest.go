// Package digest turns a program's single kernels, copies, calls and ranges into events that
// fit a budget of bytes, however many there are. Counts and totals are always exact.
package digest

import (
	"slices"
	"time"

	"gpudyno/internal/event"
)

// Limits on what is told apart. Whatever comes past one is still counted, under a common name.
const (
	maxNames   = 2048 // in each class
	maxShapes  = 8    // of each kernel
	maxStreams = 64
)

// Span is one thing that the program did.
type Span struct {
	Class event.Class
	// Name is as the program has it; a kernel's may be mangled.
	Name  string
	Shape event.Shape
	// Stream needs no ID. It is zero for a call or a fault.
	Stream     event.Stream
	Start, End time.Duration
	Amount     int64 // a copy's bytes, or faults
}

// Digest is not safe for concurrent use.
type Digest struct {
	emit      event.Sink
	mostExact int // different values in a spread

	named      map[name]*family
	names      map[event.Class]int
	activities []*activity
	streams    map[event.Stream]int
	newest     time.Duration // the latest end so far

	busy                  busy
	launches              launches
	tallyBudget, ofSpread Budget
}

type name struct {
	class event.Class
	text  string
}

// family is the activities of one name.
type family struct {
	readable string
	shapes   map[event.Shape]*activity
}

// activity holds what has not yet been emitted.
type activity struct {
	id      int
	isKnown bool // some of it has been
	row     event.TallyRow
	spreads event.Spreads
}

// Live keeps a running program's events under 16 kB a second.
func Live(emit event.Sink) *Digest {
	d := newDigest(emit, 32)
	d.tallyBudget, d.ofSpread = NewBudget(8_000, 32_000), NewBudget(4_000, 16_000)
	d.launches.budget = NewBudget(4_000, 256_000)
	return d
}

// Imported is for a trace that is on disk already, so only its single launches need a limit.
func Imported(emit event.Sink) *Digest {
	const unlimited = 1e18
	d := newDigest(emit, 1024)
	d.tallyBudget, d.launches.budget = NewBudget(0, unlimited), NewBudget(0, 3_000_000)
	return d
}

func newDigest(emit event.Sink, mostExact int) *Digest {
	return &Digest{emit: emit, mostExact: mostExact, named: map[name]*family{}, names: map[event.Class]int{},
		streams: map[event.Stream]int{}, busy: busy{}}
}

// Add counts a span.
func (d *Digest) Add(s Span) {
	a, ns := d.activityOf(s), int64(s.End-s.Start)
	d.newest = max(d.newest, s.End)
	a.row = event.TallyRow{int64(a.id), a.row[1] + 1, a.row[2] + ns, a.row[3] + s.Amount}
	if s.Class == event.Fault {
		return
	}
	if a.spreads.Time.Add(ns, d.mostExact); s.Class == event.Copy {
		a.spreads.Size.Add(s.Amount, d.mostExact)
	}
	if s.Class == event.Call {
		return
	}
	stream := d.streamOf(s.Stream)
	if d.launches.add(event.LaunchRow{int64(a.id), int64(stream), int64(s.Start), ns}); s.Class != event.Range {
		d.busy.add(stream, s)
	}
}

// Queued tells of a kernel that has been launched, unless it is known already.
func (d *Digest) Queued(kernel string, at time.Duration) {
	known := d.names[event.Kernel]
	if f := d.familyOf(event.Kernel, kernel); d.names[event.Kernel] > known {
		d.emit(&event.Queued{At: at, Name: f.readable})
	}
}

// Stretch records that a long range was open between two times.
func (d *Digest) Stretch(s Span) {
	stretch := &event.Stretch{Activity: d.activityOf(s).id, Start: s.Start, End: s.End}
	d.tallyBudget.Spend(stretch)
	d.emit(stretch)
}

func (d *Digest) activityOf(s Span) *activity {
	f := d.familyOf(s.Class, s.Name)
	if a := f.shapes[s.Shape]; a != nil {
		return a
	}
	if len(f.shapes) >= maxShapes || f.readable == Others {
		s.Shape = event.Shape{}
	}
	if f.shapes[s.Shape] == nil {
		a := &activity{id: len(d.activities)}
		f.shapes[s.Shape], d.activities = a, append(d.activities, a)
		d.emit(&event.Activity{ID: a.id, Class: s.Class, Name: f.readable, Device: s.Stream.Device, Shape: s.Shape})
	}
	return f.shapes[s.Shape]
}

func (d *Digest) familyOf(class event.Class, text string) *family {
	key := name{class, withoutSerial(class, text)}
	if f := d.named[key]; f != nil {
		return f
	}
	if d.names[class] >= maxNames {
		key.text = Others
	}
	if d.named[key] == nil {
		d.named[key] = &family{readable(class, key.text), map[event.Shape]*activity{}}
		d.names[class]++
	}
	return d.named[key]
}

func (d *Digest) streamOf(stream event.Stream) int {
	id, isKnown := d.streams[stream]
	if !isKnown && len(d.streams) >= maxStreams {
		stream = event.Stream{Device: stream.Device, Name: Others}
		id, isKnown = d.streams[stream]
	}
	if !isKnown {
		id = len(d.streams)
		d.streams[stream], stream.ID = id, id
		d.emit(&stream)
	}
	return id
}

// Flush emits what the budgets allow at a time, and keeps the rest for later. A new activity never waits.
func (d *Digest) Flush(now time.Duration) {
	d.flush(now, d.tallyBudget.Left(now) > 0, d.ofSpread.Left(now) > 0)
}

// Close emits all that is left.
func (d *Digest) Close(now time.Duration) { d.flush(now, true, true) }

func (d *Digest) flush(now time.Duration, allTallies, allSpreads bool) {
	var rows []event.TallyRow
	for _, a := range d.activities {
		isNew := !a.isKnown && a.row[1] > 0
		if a.row[1] > 0 && (allTallies || isNew) {
			rows, a.row, a.isKnown = append(rows, a.row), event.TallyRow{}, true
		}
		if a.spreads.Time.Counts != nil && (allSpreads || isNew) {
			spreads := a.spreads
			spreads.Activity, a.spreads = a.id, event.Spreads{}
			d.ofSpread.Spend(&spreads)
			d.emit(&spreads)
		}
	}
	charged := func(e event.Event) { d.tallyBudget.Spend(e); d.emit(e) }
	for part := range slices.Chunk(rows, rowsInLine) {
		charged(&event.Tallies{At: d.newest, Rows: part})
	}
	if allTallies {
		d.busy.flush(charged)
	}
	d.launches.flush(now, d.emit)
}
