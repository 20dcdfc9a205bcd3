//go:build linux && cgo

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/shirou/gopsutil/v4/process"

	"gpudyno/internal/runs"
	"gpudyno/internal/units"
)

func wallSeconds() float64 { return float64(time.Now().UnixNano()) / 1e9 }

// A scene is the work around a new kernel.
type scene struct{ title, kernel string }

func (t *tracing) latency() (rows table) {
	var scenes []scene
	for i, title := range []string{"an idle GPU", "a queue of 5 ms kernels", "a storm of tiny launches", "a queue of 5 ms kernels, straight after a storm",
		"a queue of 1 s kernels", "a 1 s kernel in another stream", "a 1 s kernel, behind which the program loads another"} {
		scenes = append(scenes, scene{title, fmt.Sprintf("mark<%d>", i+1)})
	}
	rows.add("a new kernel, amid", "named on screen after", "with its time after")
	t.timeScenes(&rows, scenes, t.path("launches"))
	if hasPyTorch() {
		t.timeScenes(&rows, []scene{{"a PyTorch training loop", "spin_kernel"}}, "python3", t.path("train.py"))
	}
	return rows
}

// timeScenes measures from a kernel's end, as the program sees it, until it is on the screen of an emulated terminal.
func (t *tracing) timeScenes(rows *table, scenes []scene, program ...string) {
	const columns, lines = 120, 80 // with room for all of PyTorch's kernels
	command := t.command(append([]string{"watch", "--", "sh", "-c", `"$@" latency 2>"$0"`, t.path("ended")}, program...)...)
	command.Env = append(command.Env, "TERM=xterm-256color")
	terminal, screen := must(pty.StartWithSize(command, &pty.Winsize{Cols: columns, Rows: lines})), vt.NewEmulator(columns, lines)
	go func() { _, _ = io.Copy(terminal, screen) }() // its answers to queries
	named, inTable := make([]float64, len(scenes)), make([]float64, len(scenes))
	for buffer := make([]byte, 1<<16); ; {
		n, err := terminal.Read(buffer)
		if err != nil {
			break
		}
		must(screen.Write(buffer[:n]))
		text, now := screen.String(), wallSeconds()
		for i, each := range scenes {
			if strings.Contains(text, each.kernel) {
				named[i] = cmp.Or(named[i], now)
			}
			if inTable[i] == 0 && regexp.MustCompile(`■ \S*`+each.kernel).MatchString(text) {
				inTable[i] = now
			}
		}
	}
	must(0, command.Wait())
	ended := string(must(os.ReadFile(t.path("ended"))))
	for i, each := range scenes {
		after := func(seen float64) string {
			switch delay := seen - figure(ended, fmt.Sprintf(`ended %d at (\S+)`, i+1)); {
			case seen == 0:
				return "never"
			case delay < 0:
				return "its launch"
			default:
				return units.Seconds(delay)
			}
		}
		rows.add(each.title, after(named[i]), after(inTable[i]))
	}
}

// growth compares a quarter of the way through a run with its end.
func (t *tracing) growth() (rows table) {
	const seconds = 16
	command := t.command("watch", "--name", "paced", "-o", t.path("paced.json"), "--", "sh", "-c", `"$0" paced "$1" && date +"left %s.%N"`, t.path("launches"), fmt.Sprint(seconds))
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, os.Stderr
	must(0, command.Start())
	ours := must(process.NewProcess(int32(command.Process.Pid)))
	sample := func(after time.Duration) (resident, recorded float64) {
		time.Sleep(after)
		return float64(must(ours.MemoryInfo()).RSS), float64(must(os.Stat(t.path("paced" + runs.Extension))).Size())
	}
	earlyResident, earlyBytes := sample(seconds * time.Second / 4)
	lateResident, lateBytes := sample(seconds * time.Second * 3 / 4)
	must(0, command.Wait())
	ready := wallSeconds() - figure(output.String(), `left (\S+)`)

	r, program := t.readReport(t.path("paced.json")), regexp.MustCompile(`resident \d+`).FindAllString(output.String(), -1)
	megabytes := func(bytes float64) string { return units.Number(bytes/1e6) + " MB" }
	rows.add(fmt.Sprintf("200,000 launches a second, for %d s", seconds), "")
	rows.add("launches counted; dropped", units.Whole(r.Kernels[0].Count)+"; "+units.Whole(r.Command.Dropped))
	rows.add("gpudyno's memory, at a quarter and at the end", megabytes(earlyResident)+"; "+megabytes(lateResident))
	rows.add("the program's", megabytes(figure(program[0], `(\d+)`))+"; "+megabytes(figure(program[1], `(\d+)`)))
	rows.add("the recording's growth, an hour", megabytes((lateBytes-earlyBytes)/(seconds*3/4)*3600))
	rows.add("from the program's end until the report is written", units.Seconds(ready))
	return rows
}
