package e2e

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"testing"

	"gpudyno/internal/rig"
)

const commandSweep = "modes --settle 50ms --name sweep "

func TestModesMeasuresAProgramThatNeverEnds(t *testing.T) {
	j := rootOnBoard(t, rig.OrinNanoSuper)
	s := sweepOf(t, j.Run(append(words(commandSweep+"--modes 15W,25W --skip 200ms --duration 1200ms --items frame --max-watts 100 --format json --"),
		j.Traced("repeat 0 push frame sleep 50 pop push other pop again")...)...).Exits(0))
	s.checkStates(t, "15W done, 25W done")
	for _, mode := range s.Modes {
		// Sleeping can only take longer than asked.
		if rate, watts := *mode.Rate, *mode.PowerW; *mode.MedianS != 1.2 || rate > 20 || mode.RateUnit != "item/s" ||
			math.Abs(*mode.Joules/(1.2*watts)-1) > 1e-6 || math.Abs(mode.WorkPerJoule*watts/rate-1) > 1e-6 {
			t.Errorf("got %+v", mode)
		}
	}
	j.Run("report", "sweep").Says("speed time power idle energy per item", `To choose: \d+W, the fastest that stays within 100 W`)
	checkMode(t, j, "25W")
}

func TestDurationEndsAProgramInAContainer(t *testing.T) {
	for name, c := range map[string]struct{ client, says, lacks string }{
		// Like the real one, it runs the program out of reach of its own signals.
		"here":      {`variable=$3; shift 4; setsid --fork --wait env "$variable" "$@"`, "caught", "may still be running"},
		"elsewhere": {"sleep 60", "may still be running", "caught"},
	} {
		t.Run(name, func(t *testing.T) {
			j := rootOnBoard(t, rig.OrinNanoSuper)
			rig.Check(t, os.WriteFile(j.Path("docker"), []byte("#!/bin/sh\n"+c.client+"\n"), 0o700))
			j.Run(words(commandSweep+"--modes 15W --duration 1s -- ./docker exec box timeout 60 sh -c",
				`trap 'printf "%s%s\n" cau ght; exit' INT; while :; do sleep 0.05; done`)...).Exits(0)
			j.Run("report", "sweep.15W").Says(c.says).Lacks(c.lacks).Lacks("GPUDYNO_COMMAND")
		})
	}
}

func TestModesRepeatsAProgramAndSaysWhenNoModeWillDo(t *testing.T) {
	j := rootOnBoard(t, rig.OrinNanoSuper)
	j.Run(words(commandSweep+"--modes 15W --repeat 2 --items 10 --min-rate 1e9 -- sh -c", "echo >>rounds; sleep 0.2")...).Exits(0).
		Says("item/s", "To choose: none, no mode does 1,000,000,000 items a second")
	j.Run("report", "sweep.15W").Says("The program did not fail").Lacks("verified")
	j.Run("report", "sweep.15W", "--format", "json").Says(`"verified": false`)
	if rounds := len(read(t, j.Path("rounds"))); rounds != 2 {
		t.Errorf("it ran %d times", rounds)
	}
}

func TestAProgramThatFailsFailsItsMode(t *testing.T) {
	for flags, want := range map[string]string{"-- false": "exited with status 1", "--skip 1h -- true": "ended within",
		"--items frame -- true": `no NVTX range called "frame"`} {
		t.Run(flags, func(t *testing.T) {
			j := rootOnBoard(t, rig.OrinNanoSuper)
			j.Run(words(commandSweep + "--modes 15W " + flags)...).Exits(1).Says(want)
			checkMode(t, j, "25W")
		})
	}
}

func TestModesRefusesWhatMakesNoSenseForAProgram(t *testing.T) {
	j := rootOnBoard(t, rig.OrinNanoSuper)
	for flags, want := range map[string]string{"--skip 1s": "goes with a command", "--": "no command", "matmul -- true": "matmul is for experiments",
		"--quick -- true": "--quick is for experiments", "--items 0 -- true": "above zero", "--items NaN -- true": "above zero",
		"--min-rate 5 -- true": "needs --items", "--duration 0s -- true": "more than zero", "--max-watts -1 -- true": "above zero"} {
		j.Run(words("modes "+flags)...).Refuses(2, want)
	}
	j.Run(words("modes -- no-such-program")...).Refuses(1, "no program called")
	if calls := modesSet(j); calls != "" {
		t.Errorf("nvpmodel was run with %s", calls)
	}
}

func TestASweepOfAProgramResumesOnlyWithItsCommand(t *testing.T) {
	j := rootOnBoard(t, rig.OrinNanoSuper)
	command := []string{"--", "sh", "-c", "touch ready; test -e quick || exec sleep 600"}
	j.Run(words(commandSweep+"--modes 15W --detach", command...)...).Exits(0)
	awaitFile(t, j.Machine, "ready")
	j.Run("stop", "sweep").Exits(0)
	j.Run("report", "sweep").Says("--resume --name sweep -- sh -c")
	j.Run(words("modes --resume")...).Refuses(2, "sweep of a command")
	j.Run(words("modes --resume --as-root", command...)...).Refuses(2, "sweep of a command")
	rig.Check(t, os.WriteFile(j.Path("quick"), nil, 0o600))
	sweepOf(t, j.Run(words("modes --resume --format json", command...)...).Exits(0)).checkStates(t, "15W done")
}

func TestUnderSudoTheProgramIsTheCallers(t *testing.T) {
	for flags, want := range map[string]string{"": fmt.Sprint(someUser, " /venv\n"), "--as-root": "0 \n"} {
		t.Run(flags, func(t *testing.T) {
			j := rootOnBoard(t, rig.OrinNanoSuper)
			rig.Check(t, exec.Command("cp", "/bin/sh", j.Path("sudo")).Run())
			giveToUser(t, j.Machine)
			underSudo(j.Machine)
			j.Env = append(j.Env, "VIRTUAL_ENV=/venv")
			sweep := j.Gpudyno(words(commandSweep+"--modes 15W "+flags+" -- sh -c", `echo "$(id -u) $VIRTUAL_ENV" >who`)...)
			j.Start(j.Command(j.Path("sudo"), append([]string{"-c", `unset VIRTUAL_ENV; "$@"; exit`, "sudo"}, sweep.Args...)...)).Wait().Exits(0)
			if got := string(read(t, j.Path("who"))); got != want {
				t.Errorf("it ran as %q, want %q", got, want)
			}
		})
	}
}
