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

// Disregard is for a PE of Farside's own launcher. If that runs as a task of
// another, the PE's children must not take themselves for the task.
func Disregard() error {
	if strings.Trim(launchIdentity(), ",") == "" {
		return nil
	}
	if fd, isOpen := inheritedSocket(os.Getenv("PMI_FD")); isOpen {
		unix.CloseOnExec(fd)
	}
	return os.Setenv(takenVariable, launchIdentity())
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
	return nil, checkAlone()
}

// launchIdentity differs between a PE and the processes of any launcher that it runs.
func launchIdentity() string {
	var values []string
	for _, name := range []string{"PMI_FD", "PMI_RANK", "PMI_PORT", "PMIX_NAMESPACE", "PMIX_RANK", "SLURM_JOB_ID", "SLURM_STEP_ID", "FLUX_JOB_ID", "PALS_APID", "WORLD_SIZE", "RANK"} {
		values = append(values, os.Getenv(name))
	}
	for _, s := range signs {
		values = append(values, os.Getenv(s.variable))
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

// textName names the launcher at the other end of PMI_FD.
func textName() string {
	const hydraVariable = "MPI_LOCALNRANKS"
	if isSet("FLUX_JOB_ID") && !isSet(hydraVariable) {
		return flux
	}
	return nameUnless(hydraVariable, hydra)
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
