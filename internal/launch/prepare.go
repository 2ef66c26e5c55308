package launch

import (
	"cmp"
	"fmt"
	"os/signal"
	"slices"

	"github.com/farside/farside/internal/boot"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch/hub"
	"github.com/farside/farside/internal/observe/check"
)

// prepare makes all that the PEs need before they start.
func (s *supervisor) prepare(start hub.Start) (err error) {
	p, size := s.plan, len(start.HostOf)
	s.own = start.Ranks(p.Join.Node)
	s.output, s.verdict.onDecision = newOutput(len(s.own), p.Tag, p.Agent.OnTerminal, s.newBar()), func() { s.tell(hub.Decided{}) }
	s.ranks, s.deaths, s.children, s.endings = map[int]int{}, map[int]death{}, notifyChildren(), make(chan job.Ending, 1)
	if s.job, err = job.Create(size, start.Cores+size-len(s.own)); err != nil {
		return err
	}
	if s.spawner, err = newSpawner(p, s.terms, s.job, s.own, s.output); err != nil {
		return err
	}
	if slices.Contains(s.own, 0) && p.Agent.Host == "" {
		if s.spawner.input, err = s.input.open(s.terms.Restarts > 0); err != nil {
			return fmt.Errorf("cannot keep the standard input for restarts: %w", err)
		}
	}
	if s.link != nil {
		return s.prepareNode(start)
	}
	if hostOf := boot.BlockPlacement(size, p.VirtualHosts); hostOf != nil {
		if err := s.job.SetHosts(hostOf, true); err != nil {
			return err
		}
	}
	if err := cmp.Or(s.startTrace(), s.startProfile("")); err != nil {
		return err
	}
	s.checker, err = check.Start(s.job, p.Check, s.announce)
	return err
}

// close lets go of all that another run would not use. Freeing a large heap takes time, which the last run leaves to its exit.
func (s *supervisor) close() {
	if s.link != nil {
		s.link.Close()
	}
	if !s.restarts {
		return
	}
	signal.Stop(s.children)
	s.output.close()
	s.spawner.close()
	s.job.End(job.Ending{})
	s.watchers.Wait()
	_ = s.job.Close() // nothing in it is of use any more
}
