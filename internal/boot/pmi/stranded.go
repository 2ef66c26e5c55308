package pmi

import (
	"fmt"
	"os"
)

// A sign is a variable by which a task can tell that it is one of several. No
// launcher here sets one for a batch script, beyond what a lone task would have.
type sign struct {
	variable string
	least    int // 2 for a number of tasks, and 1 for a rank
	launcher string
	remedy   string
}

const (
	pals       = "Cray PALS"
	palsRemedy = "use mpiexec --pmi=pmix"
	anyRemedy  = "use srun --mpi=pmi2, mpiexec.hydra or Open MPI's mpirun"
)

// Flux and Slurm come first, as they set PALS's variables too for Cray's MPI.
var signs = []sign{
	{"FLUX_JOB_SIZE", 2, flux, "use flux run -o pmi=simple"},
	{"SLURM_STEP_NUM_TASKS", 2, "srun", "use srun --mpi=pmi2"},
	// PALS has no variable for the job's size.
	{"PALS_LOCAL_SIZE", 2, pals, palsRemedy},
	{"PALS_RANKID", 1, pals, palsRemedy},
	{"JSM_NAMESPACE_SIZE", 2, "jsrun", "leave its PMIx server on, or use Open MPI's mpirun"},
	{"ALPS_APP_PE", 1, "aprun", anyRemedy},
	{"MV2_COMM_WORLD_SIZE", 2, "MVAPICH's launcher", "use mpiexec.hydra"},
	{"OMPI_COMM_WORLD_SIZE", 2, "a launcher", anyRemedy},
	{"PMI_SIZE", 2, "a launcher", anyRemedy},
	{"PMI_RANK", 1, "a launcher", anyRemedy},
	{"PMIX_RANK", 1, "a launcher", anyRemedy},
}

// checkAlone fails in one of several tasks, each of which would otherwise run as a job of its own.
func checkAlone() error {
	if number("WORLD_SIZE") > 1 && isSet("RANK") { // as PyTorch's launchers and Kubeflow set them
		return fmt.Errorf("this is task %s of WORLD_SIZE=%s, with no launcher to find the others by; "+
			"start each with farside run --join HOST:PORT --nodes $WORLD_SIZE --node $RANK, or with farside run -n 1 to run alone", os.Getenv("RANK"), os.Getenv("WORLD_SIZE"))
	}
	for _, s := range signs {
		if number(s.variable) >= s.least {
			return fmt.Errorf("%s started several tasks (%s=%s) with neither PMI_FD nor PMIx to find each other by; %s",
				s.launcher, s.variable, os.Getenv(s.variable), s.remedy)
		}
	}
	return nil
}
