//go:build linux

package e2e

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gpudyno/internal/rig"
)

// needEarlyReading skips a test where the shim cannot read a buffer that CUPTI holds, as under qemu.
func needEarlyReading(t *testing.T) {
	t.Helper()
	if _, err := unix.ProcessVMReadv(os.Getpid(), nil, nil, 0); err != nil {
		t.Skip("needs process_vm_readv: ", err)
	}
}

func TestAKernelThatRunsOnHidesNoneThatHaveFinished(t *testing.T) {
	needEarlyReading(t)
	m := withToolkit(t)
	screen := m.Terminal(120, 30, watching(m, "", `begin slow await start kernel before 3 10 begin slow stream 8 kernel after 5 10
		repeat 3 begin slow kernel storm 700 10 again await more kernel later 2 10 await end finish`)...)
	screen.Await("Launched, no time yet: slow ")
	rig.Check(t, os.WriteFile(m.Path("start"), nil, 0o600))
	screen.Await(`before .* 3 `, `after .* 5 `, `storm .* 2,100 `, "Launched, no time yet: slow ")
	rig.Check(t, os.WriteFile(m.Path("more"), nil, 0o600))
	screen.Await(`later .* 2 `)
	rig.Check(t, os.WriteFile(m.Path("end"), nil, 0o600))
	screen.Wait().Exits(0)
	checkRows(t, tracedOf(t, m).Kernels, "storm 2100 21000; slow 5 5000; after 5 50; before 3 30; later 2 20")
}

func TestAKernelThatNeverEndsIsCountedAsDropped(t *testing.T) {
	m := withToolkit(t)
	m.Run(watching(m, "", "begin endless kernel a 2 10 sleep 150 kernel a 1 10")...).Exits(0).Says("a 3 30 ns", "Records dropped: 1[.]")
}

func TestAProfilerInTheProgramGetsItsRecordsAndTheScreenSaysSo(t *testing.T) {
	needEarlyReading(t)
	m := withToolkit(t)
	screen := m.Terminal(80, 24, watching(m, "", "lose memset 1 10 await dropped begin slow kernel ours 2 10 await start profile kernel theirs 3 10 finish await end flush")...)
	screen.Await("Records dropped: 1")
	rig.Check(t, os.WriteFile(m.Path("dropped"), nil, 0o600))
	screen.Await(`ours .* 2 `)
	rig.Check(t, os.WriteFile(m.Path("start"), nil, 0o600))
	screen.Await("Some kernels are missing", "Records dropped: 1")
	rig.Check(t, os.WriteFile(m.Path("end"), nil, 0o600))
	screen.Wait().Exits(0).Says("profiled 6", "missing: the program started a profiler")
	r := tracedOf(t, m)
	if checkRows(t, r.Kernels, "ours 2 20"); !strings.Contains(r.Command.Missing, "torch.profiler") {
		t.Errorf("got %+v", r.Command)
	}
}

func TestAProfilerThatFreesOurBuffersWhileTheyAreReadHarmsNothing(t *testing.T) {
	m := withToolkit(t)
	for delayMS := 44; delayMS < 56; delayMS++ {
		m.Run(watching(m, "", "repeat 300 begin slow kernel a 600 10 again sleep "+strconv.Itoa(delayMS)+" profile finish flush")...).Exits(0)
	}
}
