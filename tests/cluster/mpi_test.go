//go:build cluster

package cluster

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func mpiProgram(t *testing.T, compiler string) string {
	t.Helper()
	prefix, program := testjob.Prefix(t), filepath.Join(t.TempDir(), "program")
	// Farside's folder comes first, as Open MPI has a shmem.h too.
	testjob.Do(t, compiler, "-Wall", "-Wextra", "-Werror", "-DWITH_MPI", "-I"+prefix+"/include", "-o", program, "testdata/job.c",
		"-L"+prefix+"/lib", "-Wl,-rpath,"+prefix+"/lib", "-lfarside")
	return program
}

// withMPI keeps the MPI's own traffic on the network that leads somewhere.
func withMPI(program, steps string) []string {
	return append([]string{"UCX_TLS=tcp,self", "UCX_NET_DEVICES=eth0", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=tcp,self", program}, strings.Fields(steps)...)
}

func TestBesideMPI(t *testing.T) {
	t.Parallel()
	mpich, openMPI := mpiProgram(t, "mpicc.mpich"), mpiProgram(t, "mpicc.openmpi")
	for _, c := range []struct {
		launcher
		program string
	}{{hydra, mpich}, {srun, mpich}, {mpirun, openMPI}} {
		testjob.Parallel(t, c.id, func(t *testing.T) { // one job at a time, as MPIs spin
			for _, steps := range []string{
				"MPI_Init init report compare finalize MPI_Finalize",
				"MPI_Init init compare MPI_Finalize report finalize",
				"init MPI_Init compare MPI_Finalize report finalize",
				"init report finalize MPI_Init compare MPI_Finalize",
				"MPI_Finalize-at-exit MPI_Init init report compare finalize",
			} {
				t.Run(steps, func(t *testing.T) {
					wantLines(t, c.run(t, pair, withMPI(c.program, steps)...).Output(t), pair.reports(""))
				})
			}
			// MPICH 4.0 by itself hangs in one MPI_Finalize in twenty once it has sent anything over UCX's TCP.
			talking := pair
			if c.program == mpich {
				talking = layout{hosts: []string{"alpha"}, each: 2}
			}
			wantLines(t, c.run(t, talking, withMPI(c.program, "init MPI_Init sum report MPI_Finalize finalize")...).Output(t), talking.reports(""))
		})
	}
	testjob.Parallel(t, "what cannot work", func(t *testing.T) {
		const late, both = "MPI_Init MPI_Finalize init report finalize", "init MPI_Init compare MPI_Finalize finalize"
		wantFailure(t, hydra.run(t, pair, withMPI(mpich, late)...), `MPI_Finalize has closed .*call shmem_init before it`)
		wantFailure(t, mpirun.run(t, pair, withMPI(openMPI, late)...), `MPI_Finalize has closed .*call shmem_init before it`)
		wantFailure(t, mpirun.run(t, pair, withMPI(mpich, both)...), `uses MPICH.*start it with mpiexec.hydra`)
		wantFailure(t, hydra.run(t, pair, withMPI(openMPI, both)...), `uses Open MPI.*start it with Open MPI's mpirun`)
	})
}
