package cli

import (
	"cmp"
	"context"
	"fmt"
	"syscall"
	"time"

	"gpudyno/internal/event"
	"gpudyno/internal/plain"
	"gpudyno/internal/report"
	"gpudyno/internal/runner"
	"gpudyno/internal/trace"
	"gpudyno/internal/units"
)

const (
	// windowPart is how much of a window goes into one batch.
	windowPart = time.Second
	// restAfterCommand lets the sensors read past the end of a round.
	restAfterCommand = 300 * time.Millisecond
	// usualCommand stands in a sweep's plan for a program whose length is unknown.
	usualCommand = 30 * time.Second
)

func commandEnding(timed *event.Timed) string {
	ending := "-- " + plain.Command(timed.Words...)
	if timed.AsRoot {
		return "--as-root " + ending
	}
	return ending
}

func guessCommandLength(request event.Request) time.Duration {
	each := request.Timed.Skip + cmp.Or(request.Timed.Duration, usualCommand) + restAfterCommand
	return usualStart + request.Settle + idleTime(request, usualLag) + time.Duration(request.Rounds())*each
}

// timeCommand runs the program as a case, once a round. Its kernels are not traced, since that would slow it.
func (w *watcher) timeCommand(ctx context.Context, recorder *runner.Recorder) error {
	defer w.attach(recorder)()
	timed, measure := w.Request.Timed, event.Runs
	if timed.Items > 0 || timed.Range != "" {
		measure = event.Items
	}
	recorder.Emit(&event.Case{Experiment: event.ProgramExperiment, Name: programName(timed.Words), Device: w.probes[0].Device.ID,
		Work: event.Work{Measure: measure}, Caption: plain.Command(timed.Words...)})
	w.rest(ctx, recorder, w.probes[0].Settle)

	w.options.LeavesKernels = true
	w.options.Emit = func(e event.Event) {
		switch e.(type) {
		case *event.Command, *event.Output, *event.Note:
			recorder.Emit(e)
		}
	}
	for range w.Request.Rounds() {
		if ctx.Err() != nil {
			break
		}
		result := &event.Result{Status: event.OK}
		recorder.Emit(&event.Begin{At: recorder.Clock.Now()})
		err := w.timeRound(ctx, recorder)
		if ctx.Err() != nil {
			break
		}
		if result.At = recorder.Clock.Now(); err != nil {
			result.Status, result.Reason = event.Failed, err.Error()
		}
		if recorder.Emit(result); err != nil {
			break
		}
		time.Sleep(restAfterCommand)
	}
	return nil
}

// window is the part of a round that is measured.
type window struct {
	from, to time.Duration
	// items counts the ranges that ended in it, and of one that began before it the part within.
	items   float64
	lastEnd time.Duration
}

func (w *window) count(start, end time.Duration) {
	if end > w.from && end <= w.to {
		w.items, w.lastEnd = w.items+min(float64(end-w.from)/float64(max(end-start, 1)), 1), max(w.lastEnd, end)
	}
}

func (w *watcher) timeRound(ctx context.Context, recorder *runner.Recorder) error {
	timed, options := w.Request.Timed, w.options
	from := recorder.Clock.Now() + timed.Skip
	measured := window{from: from, to: from + cmp.Or(timed.Duration, forever)}
	if timed.Range != "" {
		options.OnRange = func(name string, start, end time.Duration) {
			if name == timed.Range {
				measured.count(start, end)
			}
		}
	}
	running, err := trace.Start(*w.Program, options)
	if err != nil {
		return err
	}

	// Parts trail the clock, so that the last, which carries the figures, is never empty.
	last := &event.Batch{Phase: event.Running, Start: from, Iterations: 1, Items: timed.Items}
	ticker, limit := time.NewTicker(windowPart/4), time.After(measured.to-recorder.Clock.Now())
	defer ticker.Stop()
	for isOver := false; !isOver; {
		select {
		case <-ticker.C:
			if end := last.Start + windowPart; end+windowPart < recorder.Clock.Now() {
				recorder.Emit(&event.Batch{Phase: event.Running, Start: last.Start, End: end})
				last.Start = end
			}
			continue
		case <-running.Ended():
		case <-limit:
		case <-ctx.Done():
		}
		isOver = true
	}
	exit := interrupt(running)

	isCut := exit.At >= measured.to
	last.End = min(exit.At, measured.to)
	last.Laps = []float64{float64(last.End - from)}
	switch {
	case !isCut && exit.Status != 0:
		return fmt.Errorf("it %s; gpudyno report %s shows its output", report.Ending(&exit), plain.Word(recorder.Run.Name()))
	case last.End <= last.Start:
		return fmt.Errorf("it ended within the %s of --skip", units.Span(timed.Skip.Seconds()))
	case timed.Range != "" && measured.items == 0:
		return fmt.Errorf("no NVTX range called %q ended while it was measured", timed.Range)
	case timed.Range != "" && isCut: // the item that was under way went at the pace of the others
		last.Items = measured.items * float64(last.End-from) / float64(measured.lastEnd-from)
	case timed.Range != "":
		last.Items = measured.items
	case timed.Items == 0 && !isCut:
		last.Items = 1
	}
	recorder.Emit(last)
	return nil
}

// interrupt ends a program that is still going, ever more firmly, within the time that a run has to stop.
func interrupt(running *trace.Running) event.Exit {
	for _, step := range []struct {
		signal   syscall.Signal
		patience time.Duration
	}{{syscall.SIGINT, 2500 * time.Millisecond}, {syscall.SIGTERM, time.Second}, {syscall.SIGKILL, 0}} {
		running.Signal(step.signal)
		select {
		case <-running.Ended():
		case <-time.After(step.patience):
		}
	}
	return running.Wait()
}
