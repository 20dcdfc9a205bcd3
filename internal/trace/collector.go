package trace

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gpudyno/internal/event"
	"gpudyno/internal/trace/digest"
)

const (
	drainEvery = 20 * time.Millisecond
	flushEvery = 100 * time.Millisecond
	// maxProcesses is how many are traced at once. Later ones wait their turn, and count what they drop.
	maxProcesses = 256
	// longestDelay is how long a record of a range may take from its making to the ring.
	longestDelay = 20 * time.Millisecond
)

// collector reads the rings of all of a program's processes. One goroutine does everything, and nothing in it waits.
type collector struct {
	Options
	listener int
	digest   *digest.Digest
	origin   time.Duration // CLOCK_MONOTONIC at the run's start
	now      time.Duration

	greeting  []int // sockets whose ring has not come yet
	processes []*process
	known     map[string]string // devices by UUID

	status        status
	droppedBefore int64 // by us, and by processes that are gone
	abrupt        int   // processes that died with records
	told          event.Tracing
}

func newCollector(options Options, listener int) *collector {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every system has this clock
	return &collector{Options: options, listener: listener, digest: digest.Live(options.Emit), known: map[string]string{},
		origin: time.Duration(now.Nano()) - options.Clock.Now()}
}

// collect returns once ended is closed, and everything written by then has been emitted.
func (c *collector) collect(ended <-chan struct{}, out *output) {
	ticker := time.NewTicker(drainEvery)
	defer ticker.Stop()
	for nextFlush := time.Duration(0); ; {
		select {
		case <-ended:
			c.drain()
			c.finish()
			out.flush(c.now, true, c.Emit)
			return
		case <-ticker.C:
		}
		if c.drain(); c.now >= nextFlush {
			nextFlush = c.now + flushEvery - drainEvery/2
			c.digest.Flush(c.now)
			c.tell(false)
			out.flush(c.now, false, c.Emit)
		}
	}
}

func (c *collector) drain() {
	c.now = c.Clock.Now()
	for len(c.greeting)+len(c.processes) < maxProcesses {
		link, _, err := unix.Accept(c.listener)
		if err != nil {
			break
		}
		unix.CloseOnExec(link)
		c.greeting = append(c.greeting, link)
	}
	c.greeting = slices.DeleteFunc(c.greeting, c.greet)
	c.processes = slices.DeleteFunc(c.processes, func(p *process) bool {
		// Asking first means that the ring of a process found gone is read to its end.
		n, _, err := unix.Recvfrom(p.link, make([]byte, 1), unix.MSG_DONTWAIT)
		isGone := n == 0 && err == nil
		if p.ring.drain(p.receive); len(p.early) > 0 && c.now-p.earlySince > descriptionWait {
			p.retryEarly(true)
		}
		p.ranges.tellOfLong(c.now - longestDelay)
		if isGone {
			c.abrupt += int(p.ring.isWithholding.Load() & 1)
			c.release(p)
		}
		return isGone
	})
}

// greet takes a process's ring, and reports whether there is no more to wait for.
func (c *collector) greet(link int) bool {
	control := make([]byte, unix.CmsgSpace(4))
	_, length, _, _, err := unix.Recvmsg(link, make([]byte, 1), control, unix.MSG_DONTWAIT)
	if err == unix.EAGAIN || err == unix.EINTR {
		return false
	}
	var descriptors []int
	if messages, _ := unix.ParseSocketControlMessage(control[:max(length, 0)]); len(messages) == 1 {
		descriptors, _ = unix.ParseUnixRights(&messages[0])
	}
	for _, descriptor := range descriptors {
		defer syscall.Close(descriptor)
	}
	if len(descriptors) == 1 {
		if r, err := mapRing(descriptors[0]); err == nil {
			c.processes = append(c.processes, c.newProcess(link, r))
			return true
		}
	}
	_ = unix.Close(link)
	return true
}

func (c *collector) release(p *process) {
	p.retryEarly(true)
	p.ranges.closeLong(c.now)
	c.droppedBefore += int64(p.ring.dropped.Load())
	p.ring.close()
	_ = unix.Close(p.link)
}

// tell records how the tracing stands, if that has changed.
func (c *collector) tell(hasEnded bool) {
	state := event.Tracing{Absent: c.status.absent(hasEnded), Partial: c.status.partial(hasEnded), Dropped: c.droppedBefore}
	for _, p := range c.processes {
		state.Dropped += int64(p.ring.dropped.Load())
	}
	if state != c.told {
		c.told, state.At = state, c.now
		c.Emit(&state)
	}
}

func (c *collector) finish() {
	note := func(isSo bool, text string) {
		if isSo {
			c.Emit(&event.Note{At: c.now, Text: text})
		}
	}
	lingering := 0
	for _, p := range c.processes {
		lingering += int(p.ring.isWithholding.Load() & 1)
		c.release(p)
	}
	for _, link := range c.greeting {
		_ = unix.Close(link)
	}
	c.processes = nil
	c.digest.Close(c.now)
	c.tell(true)
	note(c.abrupt > 0, fmt.Sprintf("%d of the program's processes ended abruptly, so the last 50 ms or so of their work may be missing.", c.abrupt))
	note(lingering > 0, fmt.Sprintf("%d of the program's processes outlived it, and are traced only up to here.", lingering))
	note(c.status.isTracing && c.status.lacksUnified, "CUPTI cannot count migrations of unified memory or page faults here.")
}
