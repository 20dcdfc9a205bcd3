// Package trace runs a program under the shim, and records its kernels, its output and how it ended.
//
// The program comes first. Whatever keeps it from being traced is recorded and it runs all the same,
// and it goes on running if this process dies.
package trace

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gpudyno/internal/event"
)

// Options is the run and the machine that a program is traced on.
type Options struct {
	Clock event.Clock
	Emit  event.Sink // safe for concurrent use
	// DeviceOf gives the ID of the GPU with a UUID, if its sensors are read.
	DeviceOf func(uuid string) (id string, isFound bool)
	IsJetson bool
	// Root is where /usr and /opt are, or empty.
	Root string
	// LeavesKernels loads nothing into the program, but for OnRange. That is told of each NVTX range as it ends.
	LeavesKernels bool
	OnRange       func(name string, start, end time.Duration)
	// PassesThrough gives the program our input, output and process group. Otherwise it has a terminal whose output is kept.
	PassesThrough bool
}

// Running is a program that has started.
type Running struct {
	process     *os.Process
	leadsGroup  bool
	container   containerMark
	firstSignal sync.Once
	note        func(text string)
	ended       chan struct{}
	exit        event.Exit
}

// Start starts a program. Its error is a [NotStarted].
func Start(program Program, options Options) (*Running, error) {
	path, err := program.lookPath(program.Words[0])
	if err != nil {
		return nil, program.notStarted(err)
	}
	words, container := program.Words, containerMark("")
	if !options.PassesThrough {
		words, container = markContainer(words)
	}
	command := &exec.Cmd{Path: path, Args: words, Env: program.environment(), SysProcAttr: &syscall.SysProcAttr{Credential: program.User}}
	var out *output
	if options.PassesThrough {
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	} else if out, err = openOutput(); err != nil {
		return nil, program.notStarted(err)
	} else {
		command.Stdout, command.Stderr = out.terminal, out.terminal
		command.SysProcAttr.Setsid = true
	}

	injected, err := inject(program.User)
	c := newCollector(options, injected.listener)
	if err != nil {
		injected.listener, c.listener, c.status.refusal = -1, -1, err.Error()
	} else {
		var variables []string
		variables, c.status.refusal = injected.variables(program, options)
		command.Env = append(command.Env[:len(command.Env):len(command.Env)], variables...)
	}

	started := options.Clock.Now()
	if err = command.Start(); out != nil {
		_ = out.terminal.Close()
	}
	if err != nil {
		injected.remove()
		out.finish()
		return nil, program.notStarted(err)
	}
	options.Emit(&event.Command{At: started, Words: program.Recorded()})

	r := &Running{process: command.Process, leadsGroup: out != nil, container: container, ended: make(chan struct{})}
	r.note = func(text string) { options.Emit(&event.Note{At: options.Clock.Now(), Text: text}) }
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // the state tells
		r.exit = exitOf(command.ProcessState, options.Clock)
		out.finish()
		close(exited)
	}()
	go func() {
		c.collect(exited, out)
		injected.remove()
		options.Emit(new(r.exit))
		close(r.ended)
	}()
	return r, nil
}

func exitOf(state *os.ProcessState, clock event.Clock) event.Exit {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return event.Exit{At: clock.Now(), Status: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return event.Exit{At: clock.Now(), Status: state.ExitCode()}
}

// Signal reaches the program, and where it has a process group of its own all of that, as Ctrl-C does.
func (r *Running) Signal(signal syscall.Signal) {
	isAlive := r.process.Signal(syscall.Signal(0)) == nil
	if isAlive && r.container != "" {
		hasReached := r.container.signal(signal)
		r.firstSignal.Do(func() {
			if !hasReached {
				r.note("Only docker's client could be interrupted, so the program may still be running in its container.")
			}
		})
		if hasReached && signal != syscall.SIGKILL {
			return // the client stays, to tell when and how the program ends
		}
	}
	if isAlive && r.leadsGroup {
		_ = unix.Kill(-r.process.Pid, signal)
	} else {
		_ = r.process.Signal(signal)
	}
}

// Ended is closed once the program is gone and everything about it has been emitted.
func (r *Running) Ended() <-chan struct{} { return r.ended }

// Wait returns how the program ended.
func (r *Running) Wait() event.Exit {
	<-r.ended
	return r.exit
}
