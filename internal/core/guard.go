package core

import (
	"fmt"
	"strings"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Exit statuses, as a Go program has them.
const (
	statusError = 1
	statusPanic = 2
)

// Guard runs a Go program's part as this PE, and finalizes. If body returns an
// error, panics or stops its goroutine, the job ends with a message that says so.
func (pe *PE) Guard(body func() error) {
	pe.self.Waiter.CleanUps.Main.Store(callers.Running())
	defer pe.self.Waiter.CleanUps.Main.Store(0)
	defer pe.background.Wait()
	finished := false
	defer func() {
		if cause := recover(); cause != nil {
			pe.endFor(cause)
		} else if !finished {
			pe.End(statusError, cleanup.Stopped(pe.Rank()))
		}
	}()
	if err := body(); err != nil {
		message := err.Error()
		if !strings.HasPrefix(message, "shmem: ") {
			message = fmt.Sprintf("shmem: PE %d: %s", pe.Rank(), message)
		}
		pe.End(statusError, message)
	}
	for pe.Initialized() {
		pe.Finalize("Finalize") // not as a clean-up, since no error can follow
	}
	finished = true
}

// Go starts a goroutine of Farside's own, which Guard waits for. If f panics, the job ends.
func (pe *PE) Go(f func()) {
	pe.background.Add(1)
	wait.Go(func() {
		defer pe.background.Done()
		defer pe.EndOnPanic()
		f()
	})
}

// EndOnPanic is deferred where the program's code is called, if the job cannot go on after a panic there.
func (pe *PE) EndOnPanic() {
	if cause := recover(); cause != nil {
		pe.endFor(cause)
	}
}

func (pe *PE) endFor(cause any) {
	if fault := job.ErrorToFault(cause); fault != nil {
		if fault.Origin == nil { // as when a library has made the error
			fault.Origin = new(callers.Here())
		}
		pe.End(statusError, fault.Located())
	}
	pe.End(statusPanic, callers.Here().Cite(fmt.Sprintf("shmem: PE %d: panic: %v", pe.Rank(), cause))+"\n\n"+callers.PanicStack())
}
