package trace

import (
	"cmp"
	"fmt"
)

// What the shim reports: CUPTI's results, and its own.
const (
	tracing          = 0
	noPrivileges     = 35
	otherSubscriber  = 39
	virtualNoRights  = 40
	confidentialMode = 41
	noLibrary        = 1000
	noThread         = 1001
	noUnified        = 1002
	displaced        = 1003
)

const (
	notYet        = "the program has not started CUDA yet"
	neverLoaded   = "the program did not start CUDA where gpudyno could see it. A container, sudo or another profiler hides it"
	noWork        = "no process that gpudyno could see gave the GPU any work. A container, sudo or another profiler would hide one"
	otherProfiler = "another profiler is attached to the program"
	needsRoot     = "tracing needs root on a Jetson: run gpudyno with sudo"
)

// status gathers what the program's processes have said of their tracing.
type status struct {
	isTracing bool   // some process is
	hasWork   bool   // and has had a kernel or a copy. A profiler's launcher starts CUDA and has none
	refusal   string // the newest reason that one is not, or is no longer
	// lacksUnified says that CUPTI would not count migrations and faults.
	lacksUnified bool
}

func (s *status) hear(code uint64, library string) {
	switch code {
	case tracing:
		s.isTracing = true
	case noUnified:
		s.lacksUnified = true
	case noLibrary:
		s.refusal = "libcupti was not found. Install the CUDA toolkit's cuda-cupti package, or pip install nvidia-cuda-cupti, or set CUDA_HOME"
	case noPrivileges, virtualNoRights:
		s.refusal = "the driver lets only root trace here: run gpudyno with sudo"
	case otherSubscriber:
		s.refusal = otherProfiler
	case displaced:
		s.refusal = "the program started a profiler of its own, such as torch.profiler"
	case confidentialMode:
		s.refusal = "the GPU is in confidential-computing mode, which forbids tracing"
	case noThread:
		s.refusal = "the tracer could not start its thread in the program"
	default:
		s.refusal = fmt.Sprintf("%s refused with CUPTI error %d. It may not suit this driver or GPU: set CUDA_HOME to a toolkit that does", library, code)
	}
}

// absent is why there are no kernels, or empty.
func (s *status) absent(hasEnded bool) string {
	switch {
	case s.isTracing && (s.hasWork || !hasEnded):
		return ""
	case s.isTracing:
		return cmp.Or(s.refusal, noWork)
	case hasEnded:
		return cmp.Or(s.refusal, neverLoaded)
	}
	return cmp.Or(s.refusal, notYet)
}

// partial is why only some of the kernels are there, or empty.
func (s *status) partial(hasEnded bool) string {
	if s.absent(hasEnded) != "" {
		return ""
	}
	return s.refusal
}
