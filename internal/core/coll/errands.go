package coll

import (
	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Errands are what a PE does for the others while it waits in a collective of the world: package dist's messages.
type Errands interface {
	wait.Errands
	// Left follows each collective of the world.
	Left()
	// Postponed comes in place of one that a panic puts off. Messages that are sent later must wait for it.
	Postponed(call string)
}

// ErrandsIn returns what to run while waiting in a group, or nil.
func (s *Self) ErrandsIn(group uint64) wait.Errands {
	if group != WorldID && group != twinID(WorldID) && group != s.ErrandGroup.Load() {
		return nil
	}
	return s.Errands
}

func (g *Group) ringMembers(first, end int) {
	for member := first; member < end; member++ {
		g.self.Job.PEInfo(g.members.rank(member)).Ring()
	}
}

// RefuseInHandler panics if the caller is a handler of messages.
func (s *Self) RefuseInHandler(call string) {
	if s.Handler.Load() == callers.Running() {
		panic(job.Faultf(s.Rank, call, "called in a handler, which must not wait for other PEs"))
	}
}

// RefuseCollective panics if the caller is a handler or a task, in which the other PEs cannot meet it.
func (s *Self) RefuseCollective(call string) {
	s.RefuseInHandler(call)
	if s.Task.Load() == callers.Running() {
		panic(job.Faultf(s.Rank, call, "called in a task of dist.Tasks, which must make no collective call"))
	}
}
