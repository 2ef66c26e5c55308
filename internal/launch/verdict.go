package launch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch/hub"
)

// A death is the end of a PE's process.
type death struct {
	rank         int
	how          unix.WaitStatus
	inHandlers   bool // of a job that had ended
	lackedMemory bool // it died of SIGKILL, and the kernel has killed for want of memory during the run
}

func (d death) status() int {
	if d.how.Signaled() {
		return signalStatus(d.how.Signal())
	}
	return d.how.ExitStatus()
}

// interrupt returns the interrupt that the status stands for, or 0.
func (d death) interrupt() syscall.Signal {
	if sig := syscall.Signal(d.status() - signalStatus(0)); isInterrupt(sig) {
		return sig
	}
	return 0
}

func (d death) String() string { return fmt.Sprintf("PE %d %s", d.rank, d.cause()) }

func (d death) cause() string {
	if d.how.Signaled() {
		return "was killed by " + signalName(d.how.Signal())
	}
	return fmt.Sprintf("exited with status %d", d.how.ExitStatus())
}

func (d death) remark() string {
	if d.lackedMemory {
		return ": out of memory"
	}
	return ""
}

// wasKilled reports whether the signal is one that a user, the kernel or a scheduler sends. A wrapper gives the same status.
func (d death) wasKilled() bool {
	return d.interrupt() != 0 || d.status() == signalStatus(unix.SIGKILL)
}

// A verdict is a job's status, which the first cause decides, and what the
// user is told.
type verdict struct {
	status     int
	isDecided  bool
	isMishap   bool // the first cause was not the program's doing
	onDecision func()
	deaths     []death
	lateDeaths []death // after the ending
	causes     []string
	notes      []string
}

func (v *verdict) decide(status int) {
	if !v.isDecided {
		v.status, v.isDecided = status, true
		v.onDecision()
	}
}

// excuse says of the cause that is about to be added that the program is not to blame.
func (v *verdict) excuse(isMishap bool) { v.isMishap = v.isMishap || isMishap && !v.isDecided }

// fail adds a cause with a complete message, which may be empty.
func (v *verdict) fail(status int, message string) {
	v.decide(status)
	if message != "" {
		v.causes = append(v.causes, strings.TrimSuffix(message, "\n"))
	}
}

// note adds a line that is no cause, unless it is empty.
func (v *verdict) note(line string) {
	if line != "" {
		v.notes = append(v.notes, line)
	}
}

func (v *verdict) blame(d death) {
	v.excuse(d.wasKilled())
	v.decide(d.status())
	v.deaths = append(v.deaths, d)
}

// blameAfterEnding fails a job that would succeed. One that has failed keeps its status.
func (v *verdict) blameAfterEnding(d death) {
	v.status = cmp.Or(v.status, d.status())
	v.lateDeaths = append(v.lateDeaths, d)
}

// outcome puts the verdict into words. The PEs must have stopped.
func (v *verdict) outcome(j *job.Job) hub.Outcome {
	o := hub.Outcome{Status: v.status, Causes: v.causes, Notes: v.notes, IsMishap: v.isMishap}
	for _, d := range firstOfEachStatus(v.deaths) {
		o.Deaths = append(o.Deaths, hub.Death{Status: d.status(), Text: "farside: " + d.String() + j.Whereabouts(d.rank) + d.remark()})
	}
	for _, d := range firstOfEachStatus(v.lateDeaths) {
		when := " after the job had ended"
		if d.inHandlers {
			when = " in an exit handler"
		}
		o.LateDeaths = append(o.LateDeaths, hub.Death{Status: d.status(), Text: "farside: " + d.String() + when + d.remark()})
	}
	return o
}

// firstOfEachStatus lets one PE stand for all that die alike.
func firstOfEachStatus(deaths []death) (firsts []death) {
	for _, d := range deaths {
		if !slices.ContainsFunc(firsts, func(earlier death) bool { return earlier.status() == d.status() }) {
			firsts = append(firsts, d)
		}
	}
	return firsts
}
