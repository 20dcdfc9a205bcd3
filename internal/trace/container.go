package trace

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"syscall"

	ps "github.com/shirou/gopsutil/v4/process"
)

// containerMark is a variable that only the processes of one docker command have, or is empty. They are the daemon's
// children and not ours, and would outlive a client that is interrupted.
type containerMark string

// markContainer gives the mark to a command that is docker's exec or run.
func markContainer(words []string) ([]string, containerMark) {
	verb := 1
	if len(words) > 1 && (words[1] == "container" || words[1] == "compose") {
		verb++
	}
	if filepath.Base(words[0]) != "docker" || len(words) <= verb || words[verb] != "exec" && words[verb] != "run" {
		return words, ""
	}
	mark := "GPUDYNO_COMMAND=" + rand.Text()
	return slices.Concat(words[:verb+1], []string{"-e", mark}, words[verb+1:]), containerMark(mark)
}

// signal reports whether it reached any process. That takes root, and a daemon on this machine.
func (m containerMark) signal(signal syscall.Signal) (hasReached bool) {
	processes, _ := ps.Processes()
	for _, each := range processes {
		if variables, _ := each.Environ(); slices.Contains(variables, string(m)) && each.SendSignal(signal) == nil {
			hasReached = true
		}
	}
	return hasReached
}
