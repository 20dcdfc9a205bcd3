package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"
	"syscall"
	"testing"

	"gpudyno/internal/rig"
)

const saxpy = "_Z5saxpyifPKfPf"

// traced is a watched program's JSON as a script sees it.
type traced struct {
	State   string
	Device  struct{ Name string }
	Notes   []string
	Command struct {
		ExitStatus int `json:"exit_status"`
		Devices    []string
		EnergyJ    float64 `json:"energy_j"`
		PowerW     float64 `json:"power_w"`
		NoKernels  string  `json:"no_kernels"`
		Missing    string  `json:"missing_kernels"`
		Dropped    int
	}
	Kernels, Copies, Faults, Ranges, API []tracedRow
}

type tracedRow struct {
	Name         string
	Count, Bytes int
	TotalNS      int     `json:"total_ns"`
	MedianNS     float64 `json:"median_ns"`
	Occupancy    float64 `json:"occupancy_pct"`
	PowerW       float64 `json:"power_w"`
	MeteredS     float64 `json:"metered_s"`
}

func tracedOf(t *testing.T, m *rig.Machine, reference ...string) (r traced) {
	t.Helper()
	rig.Check(t, json.Unmarshal([]byte(m.Run(words("report --format json", reference...)...).Exits(0).Stdout), &r))
	return r
}

func checkRows(t *testing.T, rows []tracedRow, want string) {
	t.Helper()
	var got []string
	for _, row := range rows {
		got = append(got, fmt.Sprint(row.Name, " ", row.Count, " ", row.TotalNS))
	}
	if text := strings.Join(got, "; "); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func withToolkit(t *testing.T, settings ...rig.Setting) *rig.Machine {
	t.Helper()
	t.Parallel()
	m := rig.Simulated(t, settings...)
	m.InstallToolkit()
	return m
}

func watching(m *rig.Machine, flags, script string) []string {
	return append(words("watch "+flags+" --"), m.Traced(script)...)
}

func TestWatchCountsEverythingThatAProgramDoes(t *testing.T) {
	m := withToolkit(t)
	m.Run(watching(m, "--api", `push outer start registered kernel `+saxpy+` 3 1000 kernel `+saxpy+` 2 9000 end
		shape 8 256 64 0 kernel fat 1 500 copy 1 4000 2000 copy 10 64 30 memset 100 10
		unified 1 4096 unified 4 3 unified 3 0 call 700 sleep 1200 pop`)...).Exits(0).Says("saxpy 5 21.0 µs", "2.00 GB/s")

	r := tracedOf(t, m)
	checkRows(t, r.Kernels, "saxpy(int, float, float const*, float*) 5 21000; fat 1 500")
	checkRows(t, r.Copies, "host to device 1 2000; unified to device 1 1000; peer to peer 1 30; memset 1 10")
	checkRows(t, r.Faults, "GPU page faults 3 0; CPU page faults 1 0")
	checkRows(t, r.API, "cuMemAlloc_v2 1 700; cudaLaunchKernel 1 700")
	if r.Kernels[0].MedianNS != 1000 || r.Kernels[0].Occupancy != 100 || r.Kernels[1].Occupancy != 50 || r.Copies[0].Bytes != 4000 {
		t.Errorf("the kernels are %+v, and the copies %+v", r.Kernels, r.Copies)
	}
	outer, registered := r.Ranges[0], r.Ranges[1]
	if outer.Name != "outer" || math.Abs(outer.PowerW-r.Command.PowerW) > 1 || outer.MeteredS == 0 || registered.Name != "registered" {
		t.Errorf("the ranges are %+v, at a mean of %v W", r.Ranges, r.Command.PowerW)
	}
	m.Run(words("report --table kernels")...).Says("^name,count,total_ns,", "^fat,1,500,.*,8,256,64,0,50,registers$")
	m.Run(words("report --table copies")...).Says("^host to device,1,2000,.*,4000,2,")
	m.Run(words("report --format perfetto")...).Says(`"name":"fat".*"dur":0.5`, "gpu0 stream 7")
	m.Run(words("report --table nonsense")...).Refuses(2, "choose kernels")
}

func TestWatchFollowsChildProcessesAndGPUs(t *testing.T) {
	m := withToolkit(t, rig.GPUs(3))
	script := `CUDA_VISIBLE_DEVICES=2 "$0" kernel a 2 10; CUDA_VISIBLE_DEVICES=1 "$0" push parent fork push child pop kernel a 3 10`
	m.Run("watch", "--", "sh", "-c", script, m.Traced("")[0]).Exits(0).Says("over 2 GPUs")
	r := tracedOf(t, m)
	checkRows(t, r.Kernels, "a 5 50")
	if len(r.Ranges) != 1 || r.Ranges[0].Name != "child" || r.API != nil || len(r.Command.Devices) != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestWithoutATerminalInputOutputAndStatusAreTheProgram(t *testing.T) {
	m := withToolkit(t)
	m.Env = append(m.Env, "TOKEN=hunter2")
	const input = "bytes \x00\xff\x1b[31m\r\nno newline"
	command := m.Gpudyno("watch", "--name", "copy", "env", "KEY=also hunter2", "sh", "-c", "cat; exit 7")
	command.Stdin = strings.NewReader(input)
	if got := m.Start(command).Wait().Exits(7).Says("exited with status 7", "No kernels: the program did not start CUDA").Stdout; got != input {
		t.Errorf("the output is %q", got)
	}
	if recording := string(read(t, runNamed(m, "copy").Path)); strings.Contains(recording, "hunter2") || !strings.Contains(recording, "KEY=") {
		t.Errorf("the recording is\n%s", recording)
	}
	m.Run("watch", "--", "sh", "-c", "kill -KILL $$").Exits(137).Says("ended by SIGKILL")
	m.Run("watch", "--", "no-such-program").Refuses(127, `no program called "no-such-program"`)
	m.Run("watch", "--", m.Home).Refuses(126, "cannot be run")
	m.Run("watch").Refuses(2, "needs a program")
}

func awaitFile(t *testing.T, m *rig.Machine, name string) {
	t.Helper()
	rig.Eventually(t, name+" appears", func() bool { _, err := os.Stat(m.Path(name)); return err == nil })
}

const trapping = `trap 'echo caught; exit 5' INT; touch ready; while :; do sleep 0.05; done`

func TestCtrlCReachesTheProgram(t *testing.T) {
	for name, interrupted := range map[string]func(*rig.Machine) rig.Outcome{
		"as a signal": func(m *rig.Machine) rig.Outcome {
			command := m.Gpudyno("watch", "--", "sh", "-c", trapping)
			command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			process := m.Start(command)
			awaitFile(t, m, "ready")
			rig.Check(t, process.Signal(os.Interrupt))
			return process.Wait()
		},
		"on the dashboard": func(m *rig.Machine) rig.Outcome {
			screen := m.Terminal(80, 24, "watch", "--", "sh", "-c", trapping)
			awaitFile(t, m, "ready")
			screen.Await("live", "kernels")
			screen.Press(rig.CtrlC)
			return screen.Wait()
		},
		"passing through a terminal": func(m *rig.Machine) rig.Outcome {
			screen := m.Terminal(80, 24, "watch", "--format", "text", "--", "sh", "-c", trapping)
			awaitFile(t, m, "ready")
			screen.Press(rig.CtrlC)
			return screen.Wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := withToolkit(t)
			interrupted(m).Exits(5).Says(`caught$`)
			if state := tracedOf(t, m).State; state != "stopped" {
				t.Errorf("the run is %s", state)
			}
		})
	}
}

func TestTheDashboardShowsAProgramLiveAndAfterDetaching(t *testing.T) {
	m := withToolkit(t)
	screen := m.Terminal(120, 40, watching(m, "--name live", "say \x1b[31mhello\x1b]0;title\a push step kernel "+saxpy+
		" 4 2000000 stream 9 copy 2 1000 500 pop await more kernel later 1 10 say goodbye exit 3")...)
	screen.Await("● live", `saxpy .*100% 4 8.00 ms 2.00 ms`, "occupancy 100%", "100 blocks of 256", "Power", "s7", "s9", `^ hello\s*$`)
	for _, view := range []string{`stream 9 ·`, `device to host .*2.00`, "needs a range of 1 s"} {
		screen.Press(rig.Tab)
		screen.Await(view)
	}
	screen.Press("d")
	if screen.Wait().Exits(0).Says("live is running"); strings.Contains(screen.Written(), "\x1b]0;title") {
		t.Error("the program's escape reached the terminal")
	}

	screen = m.Terminal(80, 24, "attach")
	screen.Await("saxpy", "hello")
	rig.Check(t, os.WriteFile(m.Path("more"), nil, 0o600))
	screen.Await("later", "goodbye", "exited with status 3")
	screen.Press("q")
	screen.Wait()
	if got := m.Run(words("report live --table output")...).Exits(0).Stdout; got != "hello\ngoodbye\n" {
		t.Errorf("the output is %q", got)
	}
}

func TestCompareMatchesKernelsByName(t *testing.T) {
	m := withToolkit(t)
	m.Run(watching(m, "--name before", "kernel same 20 1000 kernel tuned 20 5000")...).Exits(0)
	m.Run(watching(m, "--name after", "kernel new 1 10 kernel tuned 10 2500 kernel same 20 1000")...).Exits(0)
	m.Run(words("compare before after --fail-if-slower 5%")...).Exits(0).
		Says("tuned median 5.00 µs 2.50 µs -50.0% faster", "count 20 10 -50.0%", "same median 1.00 µs 1.00 µs no clear difference", "new median – 10 ns")
	m.Run(words("compare after before --fail-if-slower 5% --format csv")...).Exits(1).
		Says(`tuned is slower \(median \+100%\)`, "new is missing", "kernels,tuned,.*median_ns,.*2500,5000,100,")
}
