package wait

import (
	"cmp"
	"time"

	"github.com/farside/farside/internal/host/job"
)

// End ends the job, unless it has ended already, and leaves it. A failure has a message.
func (pe *Waiter) End(status int, message string) {
	if doom := pe.job.Doom(); doom != "" && status == 0 {
		status, message = 1, doom
	}
	pe.job.End(job.Ending{Rank: pe.rank, Status: status, Message: message, OnPurpose: message == ""})
	pe.hooks.Leave(pe.job.AwaitEnding())
}

// LeaveIfEnded does not return if the job has ended.
func (pe *Waiter) LeaveIfEnded() {
	if ending, ok := pe.job.Ending(); ok {
		pe.hooks.Leave(ending)
	}
}

// Cite is as in hang.Reporter.
func (pe *Waiter) Cite(err error) string { return pe.reporter.Cite(err) }

// Fail ends the job for a fault that other PEs have a part in. The real cause may be an error that
// one of them, or the caller, is returning through a deferred clean-up. Such an error gets out first.
func (pe *Waiter) Fail(fault error) {
	message := pe.Cite(fault)
	if pe.job.AnyExited() && pe.job.Doom() == "" { // that is the cause, so no clean-up need stop being a barrier
		pe.End(1, message)
	}
	pe.giveWay(message, nil)
	pe.endAfterCleanUps(message)
}

// GiveWay returns only if the caller is in no clean-up. Otherwise that returns, and the PE's next call runs first and then ends the job for the fault.
func (pe *Waiter) GiveWay(fault error, first func()) { pe.giveWay(pe.Cite(fault), first) }

func (pe *Waiter) giveWay(message string, first func()) {
	pe.CleanUps.GiveWay(message, func() {
		if first != nil {
			first()
		}
		pe.endAfterCleanUps(message)
	})
}

func (pe *Waiter) endAfterCleanUps(message string) {
	for ; pe.job.AnyCleansUp(); time.Sleep(longestNap) {
		pe.CleanUps.Doom(message)
		pe.LeaveIfEnded()
	}
	pe.End(1, cmp.Or(pe.job.Doom(), message))
}
