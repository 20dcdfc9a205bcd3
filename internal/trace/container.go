package trace

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	ps "github.com/shirou/gopsutil/v4/process"
)

// containerMark is a variable that only the processes of one docker command have, or is empty. They are the daemon's
// children and not ours, and would outlive a client that is interrupted.
type containerMark string

// markContainer gives the mark to a command that is docker's exec or run.
func markContainer(words []string) ([]string, containerMark) {
	verb := slices.IndexFunc(words, func(word string) bool { return word == "exec" || word == "run" })
	if filepath.Base(words[0]) != "docker" || verb < 0 {
		return words, ""
	}
	for i := 1; i < verb; i++ { // only options and their values may come first
		if words[i] != "container" && words[i] != "compose" && !strings.HasPrefix(words[i], "-") && !strings.HasPrefix(words[i-1], "-") {
			return words, ""
		}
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
