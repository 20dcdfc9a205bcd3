package recording_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"gpudyno/internal/event"
	"gpudyno/internal/report"
	"gpudyno/internal/timeline"
)

func traceSample(t testing.TB) []byte {
	t.Helper()
	text, err := os.ReadFile("testdata/trace1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// TestTrace1 is the promise of [TestFormat1], for a watched program.
func TestTrace1(t *testing.T) {
	events, err := read(traceSample(t))
	if err != nil {
		t.Fatal(err)
	}
	run := timeline.New()
	for _, e := range events {
		run.Add(e)
	}
	trace := run.Trace
	first := func(class event.Class) timeline.Summary { return trace.Summaries(class, run.Latest)[0] }
	kernel := first(event.Kernel)
	for _, c := range []struct {
		what string
		got  any
		want string
	}{
		{"events", len(events), "30"},
		{"command", []any{trace.Words, *trace.Exit, trace.Tracing.At, trace.Tracing.Dropped}, "[[./solver --fast] {3s 130 SIGINT} 2.6s 2]"},
		{"device", run.Subject().Name, "Made-up GPU"},
		{"kernel", []any{kernel.Short, kernel.Sum, kernel.Times()}, "[relax<4> {3 60ms 0} {true {2e+07 1e+07 3e+07} 1e+07 3e+07 2e+07 1e+07}]"},
		{"kernel in a replay", trace.Summaries(event.Kernel, 2*time.Second)[0].Sum, "{1 10ms 0}"},
		{"occupancy", trace.Occupancy(kernel.Shapes()[0]), "{50 registers}"},
		{"copy", []any{first(event.Copy).BytesPerSecond(), first(event.Copy).Sizes().Max}, "[1e+10 2.5e+08]"},
		{"call and faults", []any{first(event.Call).Sum, first(event.Fault).Amount}, "[{1 900ns 0} 12]"},
		{"energy", fmt.Sprintf("%.6g %.6g", run.ProgramEnergy(), first(event.Range).Energy), "{350 3} {200 1.5}"},
		{"stream", trace.Streams[0].LoadBetween(1100*time.Millisecond, 1200*time.Millisecond), "{0.1 0.25}"},
		{"launches", []any{len(trace.Launches), trace.Launches[1].End, trace.Omitted}, "[2 1.16s [[2s 2.5s]]]"},
		{"output", fmt.Sprintf("%q", trace.Output.Last(9, run.Latest)), `["loading 100%" "[70 bytes of output were not kept]" "done"]`},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("%s: got %s, want %s", c.what, got, c.want)
		}
	}
}

// FuzzTrace holds that whatever can be read of a trace can be reported.
func FuzzTrace(f *testing.F) {
	header, lines, _ := bytes.Cut(traceSample(f), []byte("\n"))
	f.Add(lines)
	f.Fuzz(func(t *testing.T, lines []byte) {
		events, _ := read(bytes.Join([][]byte{header, lines}, []byte("\n")))
		source := report.Source{Read: func(emit event.Sink) error {
			for _, e := range events {
				emit(e)
			}
			return nil
		}}
		for _, format := range []report.Format{report.Text, report.JSON, report.CSV, report.Perfetto} {
			if _, err := report.Run(io.Discard, source, report.Options{Format: format}); err != nil {
				t.Errorf("%s: %v", format, err)
			}
		}
	})
}
