package timeline

import (
	"slices"
	"time"

	"gpudyno/internal/event"
)

// Limits on what is kept of a trace, above what gpudyno ever writes.
const (
	maxActivities = 1 << 15
	maxStreams    = 512
	// maxLaunches is a burst of them every few seconds for a quarter of an hour.
	maxLaunches = 1 << 17
)

// Trace is what a watched program did.
type Trace struct {
	event.Command
	Exit    *event.Exit // nil while it runs, and for an import
	Tracing event.Tracing
	// Devices lists those that did any of its work.
	Devices []string
	Streams []*Stream
	// Launches is in order of starts; of a long run, the newest 65,536 or more. Omitted is where others were only counted.
	Launches []Launch
	Omitted  [][2]time.Duration
	// Stretches is when long ranges were open, as they were told of.
	Stretches []Launch
	Output    Output

	families   []*Family
	named      map[[2]string]*Family
	activities map[int]*Activity
	streams    map[int]*Stream
	capacities map[string]event.Capacity
	unmetered  []Launch
	queued     []queuedKernel
}

type queuedKernel struct {
	*Family
	since time.Duration
}

// InFlight lists the short names of the kernels that had been launched by a moment, and had no time yet.
func (t *Trace) InFlight(at time.Duration) (names []string) {
	for _, kernel := range t.queued {
		if kernel.since <= at && kernel.sumAt(at).Count == 0 {
			names = append(names, kernel.Short)
		}
	}
	return names
}

// IsTraced reports whether the run is the trace of a program. One that is timed as a case has only its output.
func (t *Timeline) IsTraced() bool { return t.Trace != nil && len(t.Cases) == 0 }

// Activity is one shape of a kernel, or all of anything else.
type Activity struct {
	event.Activity
	Family *Family
	Total  Sum
}

// Launch is a single kernel, copy or range.
type Launch struct {
	*Activity
	Stream     *Stream // nil for a stretch
	Start, End time.Duration
}

// addTraced folds in an event of a trace, and passes over any other.
func (t *Timeline) addTraced(e event.Event) {
	if command, isCommand := e.(*event.Command); isCommand && t.Trace == nil && t.advance(command.At) {
		t.Trace = &Trace{Command: *command, named: map[[2]string]*Family{}, activities: map[int]*Activity{},
			streams: map[int]*Stream{}, capacities: map[string]event.Capacity{}}
		t.Trace.Output.onLine = t.OnOutput
	}
	trace := t.Trace
	if trace == nil {
		return
	}
	switch e := e.(type) {
	case *event.Exit:
		if trace.Output.Finish(); t.advance(e.At) {
			trace.Exit = e
		}
	case *event.Output:
		if t.advance(e.At) {
			trace.Output.add(e)
		}
	case *event.Tracing:
		trace.Tracing = *e
	case *event.Capacity:
		if len(trace.capacities) < maxTracks {
			trace.capacities[e.Device] = *e
		}
	case *event.Activity:
		trace.declare(e)
	case *event.Queued:
		if len(trace.queued) < maxActivities && t.advance(e.At) {
			trace.queued = append(trace.queued, queuedKernel{trace.familyOf(event.Kernel, e.Name), e.At})
		}
	case *event.Stream:
		t.addStream(e)
	case *event.Tallies:
		if t.advance(e.At) {
			trace.addTallies(e)
		}
	case *event.Spreads:
		if a := trace.activities[e.Activity]; a != nil {
			a.Family.addSpreads(e)
		}
	case *event.Busy:
		if stream := trace.streams[e.Stream]; stream != nil && e.Start >= 0 && e.Start <= maxTime {
			stream.add(e)
		}
	case *event.Launches:
		trace.addLaunches(e)
	case *event.Stretch:
		if a := trace.activities[e.Activity]; a != nil && e.Start >= 0 && e.End > e.Start && t.advance(e.End) {
			stretch := Launch{Activity: a, Start: e.Start, End: e.End}
			trace.Stretches, trace.unmetered = newest(append(trace.Stretches, stretch), maxSpans), newest(append(trace.unmetered, stretch), recentSamples)
		}
	}
}

// newest forgets the older half of a list that has grown too long.
func newest[T any](items []T, most int) []T {
	if len(items) > most {
		return slices.Delete(items, 0, len(items)-most/2)
	}
	return items
}

func (t *Trace) declare(declared *event.Activity) {
	if t.activities[declared.ID] != nil || len(t.activities) == maxActivities {
		return
	}
	f := t.familyOf(declared.Class, declared.Name)
	t.activities[declared.ID] = &Activity{Activity: *declared, Family: f}
	f.activities = append(f.activities, t.activities[declared.ID])
}

func (t *Trace) familyOf(class event.Class, name string) *Family {
	key := [2]string{string(class), name}
	f := t.named[key]
	if f == nil {
		f = &Family{Class: class, Name: name, Short: name, Number: len(t.families)}
		if class == event.Kernel {
			f.Short = shortName(name)
		}
		t.named[key], t.families = f, append(t.families, f)
	}
	return f
}

// addStream also settles which GPU is under test, since nobody knows that before the program has used one.
func (t *Timeline) addStream(declared *event.Stream) {
	trace := t.Trace
	if trace.streams[declared.ID] != nil || len(trace.Streams) == maxStreams {
		return
	}
	trace.streams[declared.ID] = &Stream{Stream: *declared}
	trace.Streams = append(trace.Streams, trace.streams[declared.ID])
	if declared.Device == "" || slices.Contains(trace.Devices, declared.Device) {
		return
	}
	trace.Devices = append(trace.Devices, declared.Device)
	if len(trace.Devices) == 1 && declared.Device != t.Header.Device && (t.Track(declared.Device, event.Power) != nil || t.Subject().Type != event.GPU) {
		t.Header.Device, t.Throttles = declared.Device, nil
	}
}

func (t *Trace) addTallies(tallies *event.Tallies) {
	for _, row := range tallies.Rows {
		if a := t.activities[int(row[0])]; a != nil && row[1] > 0 && row[2] >= 0 && row[3] >= 0 {
			sum := Sum{row[1], time.Duration(row[2]), row[3]}
			a.Total.add(sum)
			a.Family.add(sum, tallies.At)
		}
	}
}

// LaunchOf reads a row, unless that names what was never declared.
func (t *Trace) LaunchOf(row event.LaunchRow) (Launch, bool) {
	launch := Launch{t.activities[int(row[0])], t.streams[int(row[1])], time.Duration(row[2]), time.Duration(row[2] + row[3])}
	return launch, launch.Activity != nil && launch.Stream != nil && launch.Start >= 0 && launch.End >= launch.Start && launch.End <= maxTime
}

func (t *Trace) addLaunches(launches *event.Launches) {
	if omitted := launches.Omitted; omitted[1] > 0 {
		// Two stretches are one unless a launch was kept between them.
		last := len(t.Omitted) - 1
		if last >= 0 && (len(t.Launches) == 0 || t.Launches[len(t.Launches)-1].Start <= t.Omitted[last][1]) {
			t.Omitted[last] = [2]time.Duration{min(t.Omitted[last][0], omitted[0]), max(t.Omitted[last][1], omitted[1])}
		} else {
			t.Omitted = newest(append(t.Omitted, omitted), maxSpans)
		}
	}
	byStart := func(a, b Launch) int { return int(a.Start - b.Start) }
	unsorted := len(t.Launches)
	for _, row := range launches.Rows {
		if launch, isSound := t.LaunchOf(row); isSound {
			place, _ := slices.BinarySearchFunc(t.Launches[:unsorted], launch, byStart)
			t.Launches, unsorted = append(t.Launches, launch), place
		}
	}
	slices.SortStableFunc(t.Launches[unsorted:], byStart)
	t.Launches = newest(t.Launches, maxLaunches)
}

// programPower lists the power readings of the GPUs that the program used, or else that of the device under test.
func (t *Timeline) programPower() (tracks []*Track) {
	devices := t.Trace.Devices
	if len(devices) == 0 {
		devices = []string{t.Header.Device}
	}
	for _, device := range devices {
		if track := t.PowerTrack(device); track.Measured() {
			tracks = append(tracks, track)
		}
	}
	return tracks
}

// Energy is what some GPUs used over a time. It is zero where nothing was read.
type Energy struct{ Joules, Seconds float64 }

// Watts is the mean power, or 0.
func (e Energy) Watts() float64 {
	if e.Seconds == 0 {
		return 0
	}
	return e.Joules / e.Seconds
}

// beside adds another GPU's readings over the same time.
func (e *Energy) beside(power Tally) {
	e.Joules, e.Seconds = e.Joules+power.Integral, max(e.Seconds, power.Seconds)
}

// ProgramEnergy is that of the whole command, over all of the GPUs that it used.
func (t *Timeline) ProgramEnergy() (energy Energy) {
	for _, track := range t.programPower() {
		energy.beside(track.Total)
	}
	return energy
}

// meterStretches credits each stretch of a range that the sensors have passed with their readings.
func (t *Timeline) meterStretches() {
	if t.Trace == nil || len(t.Trace.unmetered) == 0 {
		return
	}
	tracks := t.programPower()
	t.Trace.unmetered = slices.DeleteFunc(t.Trace.unmetered, func(stretch Launch) bool {
		var energy Energy
		for _, track := range tracks {
			if track.recent.at(track.recent.len()-1).to < stretch.End {
				return false
			}
			var during Tally
			track.overlapping(stretch.Start, stretch.End, func(s sample) { during.add(s.value, seconds(s.to-s.from)) })
			energy.beside(during)
		}
		stretch.Family.Energy.Joules += energy.Joules
		stretch.Family.Energy.Seconds += energy.Seconds
		return true
	})
}
