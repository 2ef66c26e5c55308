package pmi

import (
	"fmt"
	"strings"
)

// An mpi describes the MPI library in this process. All zero means none.
type mpi struct {
	version                string // from MPI_Get_library_version
	initialized, finalized bool
	linksPMIx              bool
}

// Under a launcher that it cannot use, an MPI runs as jobs of one process
// without a word, while the PEs would form one job.

func (m mpi) checkText(launcher string) error {
	if strings.HasPrefix(m.version, "Open MPI") {
		return fmt.Errorf("this program uses Open MPI, which cannot share %s's PMI_FD; start it with Open MPI's mpirun, or srun --mpi=pmix", launcher)
	}
	return nil
}

func (m mpi) checkPMIx(launcher string) error {
	if strings.HasPrefix(m.version, "MPICH") && !m.linksPMIx {
		return fmt.Errorf("this program uses MPICH, which cannot use %s's PMIx; start it with mpiexec.hydra, or srun --mpi=pmi2", launcher)
	}
	return nil
}
