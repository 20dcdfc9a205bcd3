package trace

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"gpudyno/internal/trace/shim"
)

// The variables with which the CUDA driver and NVTX load a tool.
const (
	cudaVariable = "CUDA_INJECTION64_PATH"
	nvtxVariable = "NVTX_INJECTION64_PATH"
)

// injection is a private folder with the shim in it, and the socket on which the shim reports.
type injection struct {
	folder   string
	listener int
}

func (i injection) library() string { return filepath.Join(i.folder, "gpudyno-shim.so") }
func (i injection) socket() string  { return filepath.Join(i.folder, "socket") }

// inject takes the first place that can hold both: /tmp may forbid running code, and a socket's path must be short.
func inject(owner *syscall.Credential) (injection, error) {
	library, err := shim.Library(runtime.GOARCH)
	if err != nil {
		return injection{}, err
	}
	for _, parent := range []string{os.TempDir(), os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm", "/var/tmp", os.Getenv("HOME")} {
		if !filepath.IsAbs(parent) {
			continue
		}
		i := injection{listener: -1}
		failure := i.fill(parent, library, owner)
		if failure == nil {
			return i, nil
		}
		i.remove()
		err = cmp.Or(err, failure)
	}
	return injection{}, fmt.Errorf("there is no place for the tracer (%w): set TMPDIR to a folder that allows programs", err)
}

func (i *injection) fill(parent string, library []byte, owner *syscall.Credential) (err error) {
	if i.folder, err = os.MkdirTemp(parent, "gpudyno-trace-"); err != nil {
		return err
	}
	if i.listener, err = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0); err != nil {
		return err
	}
	unix.CloseOnExec(i.listener)
	err = cmp.Or(os.WriteFile(i.library(), library, 0o500), unix.Access(i.library(), unix.X_OK), unix.SetNonblock(i.listener, true),
		unix.Bind(i.listener, &unix.SockaddrUnix{Name: i.socket()}), unix.Listen(i.listener, unix.SOMAXCONN))
	if err != nil || owner == nil {
		return err
	}
	// The folder stays root's, so that the user cannot put a link in the place of either.
	return errors.Join(os.Chown(i.library(), int(owner.Uid), int(owner.Gid)), os.Chown(i.socket(), int(owner.Uid), int(owner.Gid)),
		os.Chmod(i.folder, 0o711))
}

func (i injection) remove() {
	if i.listener >= 0 {
		_ = unix.Close(i.listener)
	}
	_ = os.RemoveAll(i.folder)
}

// variables is what to add to a program's environment, and if that cannot give kernels, why not.
func (i injection) variables(program Program, machine Options) (variables []string, refusal string) {
	if machine.LeavesKernels && machine.OnRange == nil {
		return nil, ""
	}
	variables = []string{"GPUDYNO_TRACE_SOCKET=" + i.socket()}
	if program.getenv(nvtxVariable) == "" {
		variables = append(variables, nvtxVariable+"="+i.library())
	}
	switch {
	case machine.LeavesKernels:
		return variables, ""
	case program.getenv(cudaVariable) != "":
		return variables, otherProfiler + ", through " + cudaVariable
	case slices.Contains([]string{"nsys", "ncu", "nvprof", "compute-sanitizer"}, filepath.Base(program.Words[0])):
		return variables, otherProfiler
	case machine.IsJetson && program.uid() != 0: // CUPTI would refuse, and some releases crash instead
		return variables, needsRoot
	case program.TracesCalls:
		variables = append(variables, "GPUDYNO_TRACE_API=1")
	}
	return append(variables, cudaVariable+"="+i.library(), "GPUDYNO_TRACE_CUPTI="+strings.Join(program.cuptiPatterns(machine.Root), ":")), ""
}

// cuptiPatterns is where the shim looks if the program has no libcupti of its own.
func (p Program) cuptiPatterns(root string) (patterns []string) {
	add := func(folder, rest string) {
		if folder != "" {
			patterns = append(patterns, folder+rest+"/libcupti.so*")
		}
	}
	const toolkit = "/{extras/CUPTI/lib64,targets/*/lib,lib64,lib}"
	for _, environment := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		add(p.getenv(environment), "/lib/python*/site-packages/nvidia/*/lib")
	}
	for _, folder := range filepath.SplitList(p.getenv("LD_LIBRARY_PATH")) {
		add(folder, "")
	}
	for _, install := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"} {
		add(p.getenv(install), toolkit)
	}
	if nvcc, err := p.lookPath("nvcc"); err == nil {
		add(filepath.Dir(filepath.Dir(nvcc)), toolkit)
	}
	for _, install := range []string{"/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda"} {
		add(root+install, toolkit)
	}
	add(root+"/usr", "/{lib/*-linux-gnu,lib64}")
	return patterns
}
