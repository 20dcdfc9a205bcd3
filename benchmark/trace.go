//go:build linux && cgo

package main

import (
	"cmp"
	"database/sql"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ianlancetaylor/demangle"
	_ "modernc.org/sqlite" // the driver

	"gpudyno/internal/units"
)

//go:embed workloads
var workloads embed.FS

// tracing measures gpudyno watch. It needs nvcc and gcc, and for the training loop a python3 with PyTorch.
type tracing struct {
	*bench
	contests []*contest
}

func traceSections() []section {
	t := &tracing{}
	on := func(measure func() table) func(*bench) table {
		return func(b *bench) table { t.prepare(b); return measure() }
	}
	return []section{{"watch-latency", on(t.latency)}, {"watch-growth", on(t.growth)},
		{"watch-slowdown", on(t.slowdown)}, {"watch-agreement", on(t.agreement)}}
}

func (t *tracing) path(name string) string { return filepath.Join(t.store, name) }

func (t *tracing) prepare(b *bench) {
	if t.bench != nil {
		return
	}
	t.bench = b
	must(0, os.CopyFS(t.store, must(fs.Sub(workloads, "workloads"))))
	timed(exec.Command("nvcc", "-std=c++17", "-O2", "-arch=native", "-o", t.path("launches"), t.path("launches.cu"), "-ldl"))
	timed(exec.Command("gcc", "-O2", "-shared", "-fPIC", "-o", t.path("discard.so"), t.path("discard.c"), "-ldl"))
}

func hasPyTorch() bool {
	return exec.Command("python3", "-c", "import importlib.util as u; exit(not u.find_spec('torch'))").Run() == nil
}

// The ways in which a workload is run.
const (
	untraced = "untraced"
	floor    = "floor"
	watched  = "watch"
	profiled = "nsys"
)

// export makes nsys write what agreement reads.
const export = "--export=sqlite"

// contest is one workload, started once in each way. The processes take turns, so that a drift in the machine hits all alike.
type contest struct {
	name, title   string
	words         []string
	amount, turns int
	nsysFlags     []string

	processes map[string]*exec.Cmd
	seconds   map[string][]float64
}

func (t *tracing) prefix(c *contest, way string) string { return t.path(c.name + "-" + way) }

func (t *tracing) start(c *contest, cupti string) {
	c.processes, c.seconds = map[string]*exec.Cmd{}, map[string][]float64{}
	for _, way := range []string{untraced, floor, watched, profiled} {
		prefix := t.prefix(c, way)
		words := slices.Concat(c.words, []string{strconv.Itoa(c.amount), strconv.Itoa(c.turns), prefix})
		command := exec.Command(words[0], words[1:]...)
		switch way {
		case floor:
			command.Env = append(os.Environ(), "CUDA_INJECTION64_PATH="+t.path("discard.so"), "DISCARD_CUPTI="+cupti)
		case watched:
			command = t.command(append([]string{"watch", "-o", prefix + ".json", "--"}, words...)...)
		case profiled:
			command = exec.Command("nsys", slices.Concat([]string{"profile", "-t", "cuda", "-o", prefix}, c.nsysFlags, words)...)
		}
		if command.Stderr = os.Stderr; command.Err == nil {
			must(0, command.Start())
			c.processes[way] = command
		}
	}
}

// turn has each process in turn do its work. The first turn and the last are not timed.
func (t *tracing) turn(c *contest, turn int) {
	const patience = 2 * time.Minute
	for way := range c.processes {
		name := fmt.Sprint(t.prefix(c, way), ".", turn)
		must(0, os.WriteFile(name+".go", nil, 0o600))
		var text []byte
		for start := time.Now(); !strings.HasSuffix(string(text), "\n"); time.Sleep(10 * time.Millisecond) {
			if text, _ = os.ReadFile(name + ".seconds"); time.Since(start) > patience {
				log.Fatalf("%v does not take its turn", c.processes[way])
			}
		}
		if turn >= 1 && turn <= c.turns {
			c.seconds[way] = append(c.seconds[way], figure(string(text), `(\S+)`))
			time.Sleep(100 * time.Millisecond) // for its tracer to catch up
		}
	}
}

func (t *tracing) compete() []*contest {
	if t.contests != nil {
		return t.contests
	}
	t.contests = []*contest{
		{name: "mixed", title: "CUDA C++: streams, copies and a graph", words: []string{t.path("launches"), "mixed"}, amount: 200, turns: 1,
			nsysFlags: []string{export, "--cuda-graph-trace=node"}},
		{name: "tiny", title: "300,000 tiny launches", words: []string{t.path("launches"), "tiny"}, amount: 300_000, turns: 3}}
	if hasPyTorch() {
		t.contests = append(t.contests, &contest{name: "train", title: "PyTorch training loop", words: []string{"python3", t.path("train.py")}, amount: 40, turns: 7,
			nsysFlags: []string{export}})
	}
	cupti, _ := timed(t.command("watch", "--", t.path("launches"), "cupti"))
	for _, c := range t.contests {
		t.start(c, strings.TrimSpace(cupti))
	}
	for _, c := range t.contests {
		t.turn(c, 0)
	}
	for _, c := range t.contests {
		for turn := 1; turn <= c.turns; turn++ {
			t.turn(c, turn)
		}
		log.Printf("%s, seconds: %v", c.name, c.seconds)
	}
	for _, c := range t.contests {
		t.turn(c, c.turns+1)
	}
	for _, c := range t.contests {
		for _, process := range c.processes {
			must(0, process.Wait())
		}
	}
	return t.contests
}

// slowdown gives the median turn. The floor is CUPTI with a shim that discards everything.
func (t *tracing) slowdown() (rows table) {
	rows.add("each launch or step", "untraced", "floor", "gpudyno watch", "nsys profile -t cuda", "watch against the floor")
	for _, c := range t.compete()[1:] {
		alone := median(c.seconds[untraced])
		cell := func(way string) string {
			if c.seconds[way] == nil {
				return units.Missing
			}
			return fmt.Sprintf("%s (%s)", units.Seconds(median(c.seconds[way])/float64(c.amount)), units.Change(100*(median(c.seconds[way])/alone-1)))
		}
		rows.add(c.title, units.Seconds(alone/float64(c.amount)), cell(floor), cell(watched), cell(profiled),
			share(median(c.seconds[watched]), median(c.seconds[floor])))
	}
	return rows
}

type kernelTotal struct {
	Name    string
	Count   int64
	TotalNS float64 `json:"total_ns"`
}

// watchReport is the part of a watched program's JSON that the tables need.
type watchReport struct {
	Device  struct{ Name, Driver string }
	Command struct{ Dropped int64 }
	Kernels []kernelTotal
}

func (t *tracing) readReport(path string) (r watchReport) {
	must(0, json.Unmarshal(must(os.ReadFile(path)), &r))
	t.device = fmt.Sprintf("%s, driver %s", r.Device.Name, r.Device.Driver)
	return r
}

// exportedKernels asks the export itself, so that gpudyno's import has no part in the answer.
func exportedKernels(path string) map[string]kernelTotal {
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	rows := must(db.Query(`SELECT value, count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = mangledName GROUP BY id`))
	totals := map[string]kernelTotal{}
	for rows.Next() {
		var k kernelTotal
		must(0, rows.Scan(&k.Name, &k.Count, &k.TotalNS))
		name := demangle.Filter(k.Name)
		totals[name] = kernelTotal{name, totals[name].Count + k.Count, totals[name].TotalNS + k.TotalNS}
	}
	return must(totals, rows.Err())
}

func (t *tracing) agreement() (rows table) {
	rows.add("workload", "kernels with nsys's count", "launches: watch", "nsys", "total: watch", "nsys", "difference", "the most for a kernel over 1% of the time")
	for _, c := range t.compete() {
		if c.processes[profiled] == nil || !slices.Contains(c.nsysFlags, export) {
			continue
		}
		ours, theirs := t.readReport(t.prefix(c, watched)+".json").Kernels, exportedKernels(t.prefix(c, profiled)+".sqlite")
		var our, their kernelTotal
		for _, k := range theirs {
			their.Count, their.TotalNS = their.Count+k.Count, their.TotalNS+k.TotalNS
		}
		equal, differences := 0, []float64{0}
		for _, k := range ours {
			if our.Count, our.TotalNS = our.Count+k.Count, our.TotalNS+k.TotalNS; k.Count == theirs[k.Name].Count {
				equal++
			}
			if theirs[k.Name].TotalNS > their.TotalNS/100 {
				differences = append(differences, 100*(k.TotalNS/theirs[k.Name].TotalNS-1))
			}
		}
		rows.add(c.title, fmt.Sprintf("%d of %d", equal, max(len(ours), len(theirs))), units.Whole(our.Count), units.Whole(their.Count),
			units.Nanoseconds(our.TotalNS), units.Nanoseconds(their.TotalNS), units.Change(100*(our.TotalNS/their.TotalNS-1)),
			units.Change(slices.MaxFunc(differences, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })))
	}
	return rows
}
