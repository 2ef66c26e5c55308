package launch

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/boot"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch/hub"
	"github.com/farside/farside/internal/observe/trace"
)

// silentHub is how long a node waits for a hub that should have ended the job.
const silentHub = 10 * time.Second

// An uplink ties a supervisor to the hub of a job that spans hosts. It is all zero in a job on one host.
type uplink struct {
	link *hub.Link
	news <-chan any // nil once the hub has gone

	courier      boot.Courier
	question     int // the number of the hub's last
	isStuck      bool
	sendsTrace   bool
	hubIsSilent  <-chan time.Time // nil unless the hub should end the job by then
	finalOutcome *hub.Outcome
}

// tell sends a message to the hub, if there is one.
func (u *uplink) tell(message any) {
	if u.link != nil {
		u.link.Send(message)
	}
}

func (s *supervisor) prepareNode(start hub.Start) (err error) {
	s.news, s.sendsTrace = s.link.In, start.TraceShare > 0
	if start.SharesTerminal {
		s.output.bar.Share()
	}
	if err := s.job.SetHosts(start.HostOf, false); err != nil {
		return err
	}
	if s.courier, err = boot.OpenCourier(s.job); err != nil {
		return err
	}
	if err := s.startProfile(start.Profile); err != nil {
		return err
	}
	if !s.sendsTrace {
		return s.startTrace()
	}
	s.trace, err = trace.StartPart(s.job, start.TraceShare)
	return err
}

// carryCards takes the cards of this host's PEs to the hub. The function that it returns stops that.
func (s *supervisor) carryCards() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := inBackground(func() {
		if cards := s.courier.Collect(ctx, s.own); cards != nil {
			s.tell(hub.Cards(cards))
		}
	})
	return func() {
		cancel()
		<-stopped
	}
}

// hear handles a message of the hub's, or with none the end of its link.
func (s *supervisor) hear(message any) {
	switch m := message.(type) {
	case nil:
		s.loseHub(StatusFailure, "farside: lost node 0: "+s.link.Cause())
	case hub.Cards:
		s.courier.Deliver(m)
		for _, rank := range s.own {
			s.job.PEInfo(rank).Ring()
		}
	case hub.Dead:
		s.job.MarkDead(int(m))
	case hub.Exit:
		s.job.PEInfo(m.Rank).SetState(m.State)
		s.job.MarkExited(m.Rank)
	case job.Ending:
		s.job.End(m)
		s.ended(s.job.AwaitEnding())
	case hub.Interrupt:
		s.relayed(syscall.Signal(m))
	case hub.Signal:
		s.passOn(syscall.Signal(m))
	case hub.Abort:
		s.abort(syscall.Signal(m))
	case hub.Question:
		s.answer(m)
	case hub.Progress:
		s.output.bar.Show(m)
	case hub.Notice:
		s.announce(string(m))
	case hub.TimedOut:
		s.timeoutDue, s.hubIsSilent = time.After(0), nil
	case hub.Outcome:
		s.finalOutcome, s.news = &m, nil
	}
}

// loseHub ends the job on this host, which from then on judges it alone.
func (s *supervisor) loseHub(status int, message string) {
	s.news, s.hubIsSilent = nil, nil
	s.link.Close()
	s.verdict.excuse(status != StatusTimeout)
	s.verdict.fail(status, message)
	if s.verdict.status == 0 {
		s.verdict.status = status // the other nodes' part is unknown
	}
	s.end(0)
}

func (s *supervisor) giveUpOnHub() {
	if s.isAborted {
		s.news = nil
		return
	}
	s.hasTimedOut = true
	s.loseHub(StatusTimeout, fmt.Sprintf("%s, and node 0 does not answer", hub.OnTimeout(s.terms.Timeout)))
}

// passOn gives the PEs a signal that is no interrupt. The keeper itself must not stop, or it would never hear that they are to go on.
func (s *supervisor) passOn(sig syscall.Signal) {
	if sig == unix.SIGTSTP {
		stopRestOfGroup(sig)
	} else {
		_ = unix.Kill(0, sig)
	}
}

// awaitFinalOutcome trades this host's outcome for the job's. It returns false if the hub has gone.
func (s *supervisor) awaitFinalOutcome() (hub.Outcome, bool) {
	if s.news != nil && !s.inbox.isFrontGone() { // or else the hub is to find the node lost
		s.tell(s.ownOutcome())
	}
	for s.news != nil && !s.inbox.isFrontGone() {
		s.handleEvent(nil)
	}
	if s.finalOutcome == nil {
		return hub.Outcome{}, false
	}
	return *s.finalOutcome, true
}
