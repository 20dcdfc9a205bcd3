package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"
)

// How often the screen follows the data. Keys redraw it at once.
const (
	// openingFrame is for the moments in which a feed has not yet said what it is of.
	openingFrame = 5 * time.Millisecond
	lively       = 100 * time.Millisecond
	// calm is as fast as numbers can be read. A column of the monitor's charts spans longer, and keeps every spike.
	calm = 250 * time.Millisecond
	// still is for a screen on which nothing is expected to move.
	still = time.Second
)

// frameMsg carries the number of the timer that sent it, since a key may start a sooner one.
type frameMsg struct {
	at    time.Time
	timer int
}

// pacer decides when the next frame comes. A frame costs about as much as all the sampling does.
type pacer struct {
	timer  int
	wait   time.Duration
	last   time.Time
	opened time.Time
}

func (p *pacer) after(wait time.Duration) tea.Cmd {
	p.timer, p.wait = p.timer+1, wait
	timer := p.timer
	return tea.Tick(wait, func(now time.Time) tea.Msg { return frameMsg{now, timer} })
}

// frame advances the session, and asks for the next frame.
func (m *model) frame(now time.Time) tea.Cmd {
	fetch := m.session.advance(now.Sub(m.pacer.last))
	m.pacer.last = now
	wait := lively
	m.session.look(func(s scene) {
		switch head := m.session.playhead; {
		case len(s.Devices) == 0 && now.Sub(m.pacer.opened) < still/2:
			wait = openingFrame
		case head.motion == playing || s.status.Loaded < 1 || m.isStopping || m.sweep != nil || s.Latest < still && s.status.Live:
		case s.status.Ended:
			wait = still
		case len(s.Cases) == 0 && !s.IsTraced():
			wait = min(max(calm, s.Header.Request.Interval), still)
		}
	})
	return tea.Batch(fetch, m.sweep.poll(), m.pacer.after(wait))
}

// hurry brings the next frame forward, after something that may have set the screen moving.
func (m *model) hurry() tea.Cmd {
	if time.Since(m.pacer.last) < lively && m.pacer.wait <= lively {
		return nil
	}
	m.pacer.last = time.Now() // time spent still is not played
	return m.pacer.after(lively / 4)
}
