package boot

import (
	"fmt"

	"github.com/farside/farside/internal/boot/pmi"
)

// checkMPI ends the job if an MPI in this process sees another one. As MPI
// may start at any time, a PE checks when it joins, finalizes and departs.
func (p *Process) checkMPI() {
	if err := pmi.CheckMPI(p.launcher, p.PE.Size()); err != nil {
		p.PE.End(1, fmt.Sprintf("shmem: PE %d: %v", p.PE.Rank(), err))
	}
}

func (p *Process) afterFinalize() {
	if p.binding.DepartsAtExit {
		p.checkMPI()
	} else {
		p.Depart()
	}
}

// Depart is for a PE that has finalized. It tells another launcher that this process's exit is in order.
func (p *Process) Depart() {
	p.checkMPI()
	p.depart()
}
