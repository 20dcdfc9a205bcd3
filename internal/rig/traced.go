package rig

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

var (
	//go:embed testdata/traced/cupti.cpp
	cuptiSource string
	//go:embed testdata/traced/program.cpp
	programSource string
)

// Toolkit builds a folder like a CUDA install, with a stub lib64/libcupti.so.12, and the stub program as bin/traced.
func Toolkit() (string, error) {
	return cached(cuptiSource+programSource, func(folder string) error {
		const flags = "-std=c++17 -O1 -pthread "
		return errors.Join(
			writeFiles(folder, map[string]string{"cupti.cpp": cuptiSource, "program.cpp": programSource}),
			os.Mkdir(filepath.Join(folder, "lib64"), 0o700), os.Mkdir(filepath.Join(folder, "bin"), 0o700),
			runTool(folder, "g++", strings.Fields(flags+"-fPIC -shared -Wl,-soname,libcupti.so.12 -o lib64/libcupti.so.12 cupti.cpp")...),
			runTool(folder, "g++", strings.Fields(flags+"-o bin/traced program.cpp -ldl")...))
	})
}

// InstallToolkit gives the machine a libcupti, and returns its path.
func (m *Machine) InstallToolkit() string {
	m.t.Helper()
	folder, err := Toolkit()
	Check(m.t, err)
	m.Env = append(m.Env, "CUDA_HOME="+folder)
	return filepath.Join(folder, "lib64", "libcupti.so.12")
}

// Traced is the command of a stub CUDA program, which loads the real shim as the driver would. It follows a script:
//
//	kernel NAME COUNT NS     copy DIRECTION BYTES NS    memset BYTES NS    unified COUNTER VALUE    call NS
//	shape BLOCKS THREADS REGISTERS SHARED               device N           stream N                 lose
//	begin NAME (a kernel that runs on) ... finish       profile (with a profiler of its own) ... flush
//	push NAME    pop         start NAME    end          repeat TIMES ... again (0 is for ever)
//	say TEXT     sleep MS    await FILE    touch FILE   load LIBRARY       fork    crash    exit STATUS
func (m *Machine) Traced(script string) []string {
	m.t.Helper()
	folder, err := Toolkit()
	Check(m.t, err)
	return append([]string{filepath.Join(folder, "bin", "traced")}, strings.Fields(script)...)
}
