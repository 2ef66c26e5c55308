package pmi

import (
	"fmt"
	"strings"

	"github.com/farside/farside/internal/base/linkage"
)

// An mpi describes the MPI library in this process. All zero means none.
type mpi struct {
	version                string // from MPI_Get_library_version
	initialized, finalized bool
	linksPMIx              bool
}

func (m mpi) isOpenMPI() bool { return strings.HasPrefix(m.version, "Open MPI") }
func (m mpi) isMPICH() bool   { return strings.HasPrefix(m.version, "MPICH") }
func (m mpi) isRunning() bool { return m.initialized && !m.finalized }

// isUsed reports whether the MPI has started, or the program itself calls MPI_Init.
// A library's call says nothing, as many start MPI only on request.
func (m mpi) isUsed() bool {
	return m.initialized || m.version != "" && linkage.CallsMPIInit("/proc/self/exe")
}

// CheckMPI fails if this process uses an MPI that cannot see the job of the given size. A nil l stands for Farside's own launcher.
// Under a launcher that it cannot use, an MPI runs as jobs of one process without a word, while the PEs form one job.
func CheckMPI(l Launcher, size int) error {
	if size == 1 {
		return nil
	}
	m := loadedMPI()
	_, isText := l.(*textClient)
	name, remedy := "MPI", "its MPI's launcher"
	if m.isOpenMPI() {
		name, remedy = "Open MPI", "Open MPI's mpirun (--launcher mpirun), or srun --mpi=pmix"
	} else if m.isMPICH() {
		name, remedy = "MPICH", "mpiexec.hydra (--launcher hydra), or srun --mpi=pmi2"
	}
	isBlind := l == nil || isText && m.isOpenMPI() || !isText && m.isMPICH() && !m.linksPMIx
	if !isBlind || !m.isUsed() {
		return nil
	}
	return fmt.Errorf("this program uses %s, which under this launcher sees a job of 1, not of %d; start it with %s", name, size, remedy)
}
