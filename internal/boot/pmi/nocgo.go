//go:build !cgo

package pmi

import "fmt"

// A program without C holds no MPI.
func loadedMPI() mpi { return mpi{} }

func connectPMIx(mpi) (Launcher, error) {
	return nil, fmt.Errorf("%s offers PMIx, which needs cgo; build with CGO_ENABLED=1, or use mpiexec.hydra or srun --mpi=pmi2",
		nameUnless("OMPI_COMM_WORLD_SIZE", mpirun))
}
