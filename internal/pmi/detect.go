package pmi

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// takenVariable tells a PE's children that the launcher's variables, which
// they inherit, are not meant for them. An MPI may still need to read those.
const takenVariable = "FARSIDE_LAUNCH_TAKEN"

// Detect connects to the launcher that started this process. It returns nil
// and no error if there is none, as for a plain command in a batch script or
// for the child of a PE. A process calls it once.
func Detect() (Launcher, error) {
	launcher, err := detect(loadedMPI())
	if launcher == nil || err != nil {
		return nil, err
	}
	return launcher, os.Setenv(takenVariable, launchIdentity())
}

// Launchers start one another, as Hydra does srun, so the variables of several
// may be set. An open descriptor can only come from the innermost.
func detect(m mpi) (Launcher, error) {
	fd, isOpen := inheritedSocket(os.Getenv("PMI_FD"))
	isTaken := os.Getenv(takenVariable) == launchIdentity()
	switch {
	case m.finalized && (isSet("PMI_FD") || isSet("PMIX_NAMESPACE")) && !isTaken:
		return nil, errors.New("MPI_Finalize has closed the connection to the launcher; call shmem_init before it")
	case isOpen:
		return connectText(fd, m)
	case isTaken:
		return nil, nil
	case isSet("PMIX_NAMESPACE"):
		return connectPMIx(m)
	case isSet("PMI_FD"):
		return nil, fmt.Errorf("PMI_FD=%s is not an open socket; a wrapper between the launcher and the program must pass it on", os.Getenv("PMI_FD"))
	case isSet("PMI_PORT"):
		return nil, errors.New("the launcher offers PMI_PORT, and Farside needs PMI_FD; start mpiexec without -pmi-port")
	}
	for _, name := range []string{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"} {
		if number(name) > 1 {
			return nil, fmt.Errorf("started with %s=%d by a launcher that offers neither PMI_FD nor PMIx; use srun --mpi=pmi2, mpiexec.hydra or Open MPI's mpirun", name, number(name))
		}
	}
	if tasks := number("SLURM_STEP_NUM_TASKS"); tasks > 1 {
		return nil, fmt.Errorf("srun started %d tasks with no way to find each other; use srun --mpi=pmi2", tasks)
	}
	return nil, nil
}

// launchIdentity differs between a PE and the processes of any launcher that it runs.
func launchIdentity() string {
	var values []string
	for _, name := range []string{"PMI_FD", "PMI_RANK", "PMI_PORT", "PMIX_NAMESPACE", "PMIX_RANK", "SLURM_JOB_ID", "SLURM_STEP_ID"} {
		values = append(values, os.Getenv(name))
	}
	return strings.Join(values, ",")
}

// inheritedSocket returns the descriptor that text names, if it is a socket
// that came through exec.
func inheritedSocket(text string) (fd int, ok bool) {
	fd, err := strconv.Atoi(text)
	if err != nil {
		return 0, false
	}
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 {
		return 0, false
	}
	kind, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	return fd, err == nil && kind == unix.SOCK_STREAM
}

// nameUnless returns Slurm inside one of its steps, unless the launcher that
// sets ownVariable runs there.
func nameUnless(ownVariable, name string) string {
	if isSet("SLURM_STEP_ID") && !isSet(ownVariable) {
		return slurm
	}
	return name
}

func isSet(variable string) bool { return os.Getenv(variable) != "" }

// number returns a variable's value, or -1.
func number(variable string) int {
	n, err := strconv.Atoi(os.Getenv(variable))
	if err != nil {
		return -1
	}
	return n
}
