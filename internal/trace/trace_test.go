package trace

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
	"unsafe"

	"gpudyno/internal/event"
	"gpudyno/internal/trace/digest"
)

func TestARecordedCommandHasNoValuesOfVariables(t *testing.T) {
	for command, want := range map[string]string{
		"env|TOKEN=a b|train|lr=0.1|--size=3":  "env|TOKEN=…|train|lr=0.1|--size=3",
		"sh|-c|KEY='a b' run; OTHER=c go":      "sh|-c|KEY=… run; OTHER=… go",
		"docker|exec|--env=API_KEY=secret|box": "docker|exec|--env=API_KEY=…|box",
		"a|" + strings.Repeat("b", 9000):       "a|…",
	} {
		if got := strings.Join(Program{Words: strings.Split(command, "|")}.Recorded(), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAFloodOfOutputKeepsItsEndAndCountsTheRest(t *testing.T) {
	o := &output{budget: digest.NewBudget(4_000, 10_000)}
	var kept strings.Builder
	var written, skipped int
	emit := func(e event.Event) {
		kept.WriteString(e.(*event.Output).Text)
		skipped += int(e.(*event.Output).SkippedBytes)
	}
	for at := range 100 {
		o.waiting, written = append(o.waiting, strings.Repeat("x", 50_000)...), written+50_000
		o.flush(time.Duration(at)*flushEvery, false, emit)
	}
	o.waiting, written = append(o.waiting, "last words"...), written+len("last words")
	o.flush(10*time.Second, true, emit)
	if kept.Len()+skipped != written || kept.Len() > 50_000+lastBytes || !strings.HasSuffix(kept.String(), "last words") {
		t.Errorf("kept %d and skipped %d of %d bytes", kept.Len(), skipped, written)
	}
}

func TestACharacterIsNotSplitBetweenTwoEvents(t *testing.T) {
	o := &output{budget: digest.NewBudget(0, 1e6)}
	var texts []string
	for _, part := range []string{"5 \xc2", "\xb5s"} {
		o.waiting = append(o.waiting, part...)
		o.flush(0, false, func(e event.Event) { texts = append(texts, e.(*event.Output).Text) })
	}
	if !slices.Equal(texts, []string{"5 ", "µs"}) {
		t.Errorf("got %q", texts)
	}
}

// FuzzRing writes anything into the shared memory, as a program with a stray pointer might.
func FuzzRing(f *testing.F) {
	var seed []byte
	for kind := textRecord; kind <= endRecord; kind++ {
		seed = append(seed, (&record{kind: kind, start: 10, end: 20}).bytes()...)
	}
	f.Add(seed)
	f.Add((&record{kind: textRecord, amount: 1 << 60}).bytes())
	memory := new(sharedMemory)
	f.Fuzz(func(t *testing.T, written []byte) {
		count := copy(unsafe.Slice((*byte)(unsafe.Pointer(&memory.records)), unsafe.Sizeof(memory.records)), written) / recordBytes
		memory.written.Store(uint64(count))
		c := newCollector(Options{Clock: event.NewClock(), DeviceOf: func(string) (string, bool) { return "", false }, Emit: func(e event.Event) {
			if a, isActivity := e.(*event.Activity); isActivity && (a.Name == "" || !utf8.ValidString(a.Name)) {
				t.Errorf("an activity is called %q", a.Name)
			}
		}}, -1)
		c.origin = 0
		p := c.newProcess(-1, &ring{sharedMemory: memory})
		p.ring.drain(p.receive)
		p.retryEarly(true)
		if c.digest.Close(0); memory.read.Load() != uint64(count) {
			t.Errorf("read %d of %d records", memory.read.Load(), count)
		}
	})
}

func TestOnlyDockersExecAndRunAreMarked(t *testing.T) {
	for command, want := range map[string]string{
		"/usr/bin/docker exec -u me box run":  "/usr/bin/docker exec -e MARK -u me box run",
		"docker --context here run --rm cuda": "docker --context here run -e MARK --rm cuda",
		"docker compose -f a.yml exec box ls": "docker compose -f a.yml exec -e MARK box ls",
		"docker logs run":                     "docker logs run",
		"docker":                              "docker",
		"cargo run":                           "cargo run",
	} {
		words, mark := markContainer(strings.Fields(command))
		if place := slices.Index(words, string(mark)); place >= 0 {
			words[place] = "MARK"
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
