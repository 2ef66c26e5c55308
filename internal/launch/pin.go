package launch

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/placement"
)

// A pinner pins the calling thread, whose next child inherits the CPUs before it runs its first instruction.
type pinner struct {
	allowed []int
	cpusOf  map[int][]int // by rank
}

// newPinner returns nil if the PEs are not to be pinned.
func newPinner(policy placement.Policy, ranks []int) (*pinner, error) {
	if policy.Bound() == placement.None {
		return nil, nil
	}
	here, err := placement.ThisHost()
	if err != nil {
		return nil, err
	}
	pins, err := policy.Pins(here, len(ranks))
	if err != nil {
		return nil, failure{err, StatusUsage}
	}
	p := &pinner{allowed: here.CPUs, cpusOf: map[int][]int{}}
	for i, rank := range ranks {
		p.cpusOf[rank] = pins[i]
	}
	return p, nil
}

func (p *pinner) pin(rank int) error { return runOn(p.cpusOf[rank]) }

func (p *pinner) unpin() {
	_ = runOn(p.allowed) // a pinned keeper still works
}

func runOn(cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return os.NewSyscallError("sched_setaffinity", unix.SchedSetaffinity(0, &set))
}
