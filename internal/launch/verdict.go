package launch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/host/job"
)

// A death is the end of a PE's process.
type death struct {
	rank       int
	how        unix.WaitStatus
	inHandlers bool // of a job that had ended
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

// A verdict is a job's status, which the first cause decides, and what the
// user is told.
type verdict struct {
	status     int
	isDecided  bool
	deaths     []death
	lateDeaths []death // after the ending
	messages   []string
}

func (v *verdict) decide(status int) {
	if !v.isDecided {
		v.status, v.isDecided = status, true
	}
}

// fail adds a cause with a complete message, which may be empty.
func (v *verdict) fail(status int, message string) {
	v.decide(status)
	if message != "" {
		v.messages = append(v.messages, strings.TrimSuffix(message, "\n"))
	}
}

// blame adds a PE's death. Of PEs that die alike, the first stands for all.
func (v *verdict) blame(d death) {
	v.decide(d.status())
	v.deaths = addDeath(v.deaths, d)
}

// blameAfterEnding fails a job that would succeed. One that has failed keeps its status.
func (v *verdict) blameAfterEnding(d death) {
	v.status = cmp.Or(v.status, d.status())
	v.lateDeaths = addDeath(v.lateDeaths, d)
}

func addDeath(deaths []death, d death) []death {
	if slices.ContainsFunc(deaths, func(earlier death) bool { return earlier.status() == d.status() }) {
		return deaths
	}
	return append(deaths, d)
}

// report returns the lines to print. The PEs must have stopped.
func (v *verdict) report(j *job.Job) string {
	var text strings.Builder
	for _, d := range v.deaths {
		text.WriteString("farside: " + d.String() + j.Whereabouts(d.rank) + "\n")
	}
	for _, message := range v.messages {
		text.WriteString(message + "\n")
	}
	for _, d := range v.lateDeaths {
		when := " after the job had ended\n"
		if d.inHandlers {
			when = " in an exit handler\n"
		}
		text.WriteString("farside: " + d.String() + when)
	}
	return text.String()
}
