package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gpudyno/internal/rig"
)

func TestWhateverStopsTracingTheProgramRunsAndEnergyIsKept(t *testing.T) {
	for reason, variable := range map[string]string{
		"libcupti was not found":        "CUDA_HOME=",
		"only root":                     "SIM_CUPTI_REFUSES=35",
		"another profiler is attached":  "SIM_CUPTI_REFUSES=39",
		"libcupti.so.12 refused":        "SIM_CUPTI_REFUSES=15",
		"through CUDA_INJECTION64_PATH": "CUDA_INJECTION64_PATH=/their/tool.so",
	} {
		t.Run(reason, func(t *testing.T) {
			m := withToolkit(t)
			m.Root, m.Env = rig.Tree(t, nil), append(m.Env, variable, "PATH=/nowhere") // which hides any real toolkit
			m.Run(watching(m, "", "push step kernel a 1 10 sleep 150 pop say fine")...).Exits(0).Says("^fine$", "No kernels: .*"+strings.Fields(reason)[0])
			if r := tracedOf(t, m); !strings.Contains(r.Command.NoKernels, reason) || r.Kernels != nil || r.Command.EnergyJ == 0 || len(r.Ranges) != 1 {
				t.Errorf("got %+v", r)
			}
		})
	}
}

func TestLibcuptiIsFoundInTheProgramAndInWheels(t *testing.T) {
	for name, place := range map[string]struct{ library, loaded string }{
		"loaded":                {"private/libcupti.so.12", "private/libcupti.so.12"},
		"beside another wheel":  {"site-packages/nvidia/cuda_cupti/lib/libcupti.so.12", "site-packages/torch/lib.so"},
		"beside the runtime":    {"cuda/extras/CUPTI/lib64/libcupti.so.12", "cuda/lib64/libcudart.so.12"},
		"a virtual environment": {"venv/lib/python3.12/site-packages/nvidia/cu13/lib/libcupti.so.13", "other.so"},
		"the system's":          {"root/usr/local/cuda-12.6/targets/sbsa-linux/lib/libcupti.so.12", "other.so"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := rig.Simulated(t)
			stub := string(read(t, m.InstallToolkit()))
			// A copy under another soname stands for whatever else the program has loaded.
			files := map[string]string{place.loaded: strings.ReplaceAll(stub, "libcupti.so", "libother.so")}
			files[place.library] = stub
			for path, content := range files {
				rig.Check(t, os.MkdirAll(filepath.Dir(m.Path(path)), 0o700))
				rig.Check(t, os.WriteFile(m.Path(path), []byte(content), 0o700))
			}
			rig.Check(t, os.MkdirAll(m.Path("root"), 0o700))
			m.Root, m.Env = m.Path("root"), append(m.Env, "CUDA_HOME=", "VIRTUAL_ENV="+m.Path("venv"), "PATH=/nowhere")
			m.Run(watching(m, "", "load "+m.Path(place.loaded)+" kernel found 1 10")...).Exits(0).Says("found 1 10 ns")
		})
	}
}

func TestTheScreenSaysWhyThereAreNoKernels(t *testing.T) {
	m := withToolkit(t)
	m.Env = append(m.Env, "SIM_CUPTI_REFUSES=39")
	screen := m.Terminal(80, 24, watching(m, "", "kernel a 1 10 await end")...)
	screen.Await("No kernels: another profiler", `Power \d`)
	rig.Check(t, os.WriteFile(m.Path("end"), nil, 0o600))
	screen.Wait().Exits(0).Says("Energy")
}

func TestAProfilerAheadOfTheProgramIsToldOf(t *testing.T) {
	m := withToolkit(t)
	// Like the real one, it starts CUDA itself, and gives the program a tool of its own.
	launcher := "#!/bin/sh\n" + strings.Join(m.Traced("call 10"), " ") + "\nCUDA_INJECTION64_PATH=/their/tool.so exec \"$@\"\n"
	for name, reason := range map[string]string{"nsys": "another profiler is attached", "profile.sh": "no process that gpudyno could see"} {
		rig.Check(t, os.WriteFile(m.Path(name), []byte(launcher), 0o700))
		m.Run(append(words("watch -- ./"+name), m.Traced("kernel a 1 10")...)...).Exits(0).Says("No kernels: " + reason)
	}
}

func TestOneUntracedProcessAmongOthersIsToldOf(t *testing.T) {
	m := withToolkit(t)
	m.Run(append(words("watch -- sh -c", `"$@"; SIM_CUPTI_REFUSES=39 "$@"`, "sh"), m.Traced("kernel a 1 10")...)...).
		Exits(0).Says("a 1 10 ns", "Some kernels are missing: another profiler")
}

func TestOnAJetsonOnlyRootLoadsCUPTI(t *testing.T) {
	j := rootOnBoard(t, rig.OrinNano)
	j.InstallToolkit()
	j.Run(watching(j.Machine, "", "kernel a 1 10")...).Exits(0).Says("a 1 10 ns")
	giveToUser(t, j.Machine)("--rootfs", j.Root, "watch", "--", "sh", "-c", `echo "[$CUDA_INJECTION64_PATH]"`).
		Exits(0).Says(`^\[\]$`, "tracing needs root on a Jetson")
}

// recorderOf starts a detached run, and finds its process: the parent of the program.
func recorderOf(t *testing.T, m *rig.Machine, script string) int {
	t.Helper()
	m.Env = append(m.Env, "TMPDIR="+t.TempDir()) // a recorder that is killed leaves its folder there
	m.Run(append(words("watch --detach --name run -- sh -c", `echo $PPID >draft; mv draft parent; exec "$@"`, "sh"), m.Traced(script)...)...).Exits(0)
	awaitFile(t, m, "parent")
	pid, err := strconv.Atoi(strings.TrimSpace(string(read(t, m.Path("parent")))))
	rig.Check(t, err)
	awaitFile(t, m, "ready")
	return pid
}

func TestAProgramOutlivesItsRecorder(t *testing.T) {
	m := withToolkit(t)
	recorder := recorderOf(t, m, "kernel a 1 10 touch ready await go kernel a 400000 10 repeat 20000 say more-than-a-terminal-holds again touch done")
	rig.Check(t, syscall.Kill(recorder, syscall.SIGKILL))
	awaitEnd(t, runNamed(m, "run"))
	rig.Check(t, os.WriteFile(m.Path("go"), nil, 0o600))
	awaitFile(t, m, "done")
}

func TestARecorderThatFallsBehindCountsWhatItMissed(t *testing.T) {
	const launched = 400_001
	m := withToolkit(t)
	recorder := recorderOf(t, m, "kernel a 1 10 touch ready await go kernel a 400000 10 lose touch done")
	rig.Check(t, syscall.Kill(recorder, syscall.SIGSTOP))
	resume := func() { _ = syscall.Kill(recorder, syscall.SIGCONT) }
	defer resume()
	rig.Check(t, os.WriteFile(m.Path("go"), nil, 0o600))
	awaitFile(t, m, "done")
	resume()
	awaitEnd(t, runNamed(m, "run"))
	if r := tracedOf(t, m); r.Command.Dropped < 2 || r.Kernels[0].Count+r.Command.Dropped != launched+1 {
		t.Errorf("counted %+v, and dropped %d", r.Kernels, r.Command.Dropped)
	}
	m.Run("report").Says("Records dropped: 1")
}

func TestACrashKeepsWhatWasFlushed(t *testing.T) {
	m := withToolkit(t)
	m.Run(watching(m, "", "push epoch kernel early 8 10 sleep 1100 kernel late 4 10 crash")...).Exits(137).Says("early 8", `epoch: [\d.]+ J`, "ended abruptly")
}

func TestStopGrowsFirmerEachTime(t *testing.T) {
	m := withToolkit(t)
	m.Run("watch", "--detach", "--name", "deaf", "--", "sh", "-c", `trap 'touch heard' INT; touch ready; while :; do sleep 0.05; done`).Exits(0)
	awaitFile(t, m, "ready")
	rig.Check(t, runNamed(m, "deaf").RequestStop())
	awaitFile(t, m, "heard")
	m.Run("stop").Exits(0).Says("deaf: stopped")
	m.Run("report").Says("ended by SIGTERM")
}
