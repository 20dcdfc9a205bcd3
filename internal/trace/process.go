package trace

import (
	"cmp"
	"fmt"
	"time"

	"github.com/google/uuid"

	"gpudyno/internal/event"
	"gpudyno/internal/trace/digest"
)

// Limits on what is remembered of one process, far past any real one.
const (
	maxDevices = 256
	maxPlaces  = 4096 // streams and threads
	maxEarly   = 1 << 16
	// descriptionWait is how long work waits for its device to be described.
	descriptionWait = 2 * time.Second
	// clockSlack is how far past the present a record's time may lie.
	clockSlack = time.Minute
)

// process turns the records of one process into spans.
type process struct {
	*collector
	ring    *ring
	link    int // the socket, which closes when the process is gone
	pid     int
	devices map[uint32]string // by CUDA's number there
	streams map[[2]uint32]event.Stream
	ranges  ranges
	// early holds work on a device that the shim, which asks from a thread of its own, has not described yet.
	early      []namedRecord
	earlySince time.Duration
	hasGivenUp bool
}

type namedRecord struct {
	record
	name string
}

func (c *collector) newProcess(link int, r *ring) *process {
	p := &process{collector: c, ring: r, link: link, pid: int(int32(r.pid.Load())),
		devices: map[uint32]string{}, streams: map[[2]uint32]event.Stream{}}
	p.ranges = newRanges(c.digest, p.pid, c.OnRange)
	return p
}

func (p *process) receive(r record, name string) {
	isWork := r.kind == kernelRecord || r.kind == copyRecord
	p.status.hasWork = p.status.hasWork || isWork || r.kind == queuedRecord
	if isWork && !p.hasGivenUp && p.devices[r.device] == "" {
		if p.early = append(p.early, namedRecord{r, name}); len(p.early) == maxEarly {
			p.retryEarly(true)
		}
		p.earlySince = cmp.Or(p.earlySince, p.now)
		return
	}
	switch r.kind {
	case statusRecord:
		p.status.hear(r.amount, name)
	case deviceRecord:
		p.describe(r, name)
		p.retryEarly(false)
	case queuedRecord:
		p.digest.Queued(name, p.now)
	case gapRecord:
		p.ranges.forget()
	case pushRecord, popRecord, startRecord, endRecord:
		if at, isPossible := p.timeOf(r.start); isPossible {
			p.ranges.receive(r, name, at)
		}
	case kernelRecord, copyRecord, callRecord, faultRecord:
		start, hasStart := p.timeOf(r.start)
		if end, hasEnd := p.timeOf(r.end); hasStart && hasEnd && end >= start {
			p.digest.Add(p.describeSpan(digest.Span{Name: name, Start: start, End: end}, r))
		} else {
			p.droppedBefore++
		}
	}
}

// retryEarly goes through the work that waits. Giving up counts it under CUDA's number for its device.
func (p *process) retryEarly(givesUp bool) {
	early := p.early
	p.early, p.hasGivenUp = nil, p.hasGivenUp || givesUp
	for _, each := range early {
		p.receive(each.record, each.name)
	}
}

func (p *process) timeOf(monotonicNS uint64) (time.Duration, bool) {
	at := time.Duration(monotonicNS) - p.origin
	return at, at >= 0 && at < p.now+clockSlack
}

func (p *process) describeSpan(s digest.Span, r record) digest.Span {
	switch r.kind {
	case kernelRecord:
		s.Class, s.Stream, s.Shape = event.Kernel, p.streamOf(r), event.Shape{Registers: int(r.registers), SharedBytes: int(r.sharedBytes)}
		for i := range 3 {
			s.Shape.Grid[i], s.Shape.Block[i] = int(r.grid[i]), int(r.block[i])
		}
	case copyRecord:
		s.Class, s.Stream, s.Name, s.Amount = event.Copy, p.streamOf(r), digest.Direction(int(r.name)), int64(r.amount)
	case callRecord:
		s.Class = event.Call
	case faultRecord:
		if s.Class, s.Name, s.Amount = event.Fault, digest.CPUFaults, int64(r.amount); r.name == 1 {
			s.Name = digest.GPUFaults
		}
	}
	return s
}

func (p *process) streamOf(r record) event.Stream {
	key := [2]uint32{r.device, r.lane}
	stream, isKnown := p.streams[key]
	if !isKnown {
		if len(p.streams) == maxPlaces {
			clear(p.streams)
		}
		device, isDescribed := p.devices[r.device]
		if !isDescribed {
			device = fmt.Sprint("cuda", min(r.device, maxDevices))
		}
		stream = digest.StreamOf(device, p.pid, int(r.lane))
		p.streams[key] = stream
	}
	return stream
}

// describe ties CUDA's number for a GPU, which differs from process to process, to the device in the recording.
func (p *process) describe(r record, name string) {
	const uuidOffset = 8
	id := uuid.UUID(r.bytes()[uuidOffset:]).String()
	if r.device >= maxDevices || len(p.known) >= maxDevices {
		return
	}
	if _, isKnown := p.known[id]; !isKnown {
		device, hasSensors := p.DeviceOf(id)
		if !hasSensors {
			device = fmt.Sprint("cuda", len(p.known))
			p.Emit(&event.Device{ID: device, Type: event.GPU, Name: name, UUID: "GPU-" + id})
		}
		p.known[id] = device
		p.Emit(&event.Capacity{Device: device, Capability: [2]int{int(r.block[0]), int(r.block[1])},
			Threads: int(r.grid[0]), Blocks: int(r.grid[1]), Registers: int(r.grid[2]), SharedBytes: int(r.sharedBytes)})
	}
	p.devices[r.device] = p.known[id]
	clear(p.streams)
}
