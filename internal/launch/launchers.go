package launch

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// A Launcher is a way to start PEs on other hosts. A pointer to one is a flag value.
type Launcher string

// The launchers. With SSH, Farside runs the job itself. It hands the job over to any other.
const (
	SSH    Launcher = "ssh"
	Srun   Launcher = "srun"
	Hydra  Launcher = "hydra"
	Mpirun Launcher = "mpirun"
)

// commands has each launcher's commands, best first. A plain mpirun may be another MPI's.
var commands = map[Launcher][]string{SSH: {"ssh"}, Srun: {"srun"}, Hydra: {"mpiexec.hydra"}, Mpirun: {"mpirun.openmpi", "mpirun"}}

func (l *Launcher) String() string { return string(*l) }

// Type lists the names that Set accepts.
func (*Launcher) Type() string { return "ssh|srun|hydra|mpirun" }

// Set chooses a launcher by its name, or that of its command.
func (l *Launcher) Set(name string) error {
	for launcher, names := range commands {
		if name == string(launcher) || slices.Contains(names, name) || launcher == Srun && name == "slurm" {
			*l = launcher
			return nil
		}
	}
	return errors.New("want ssh, srun, hydra or mpirun")
}

// find returns the launcher's command from the given folders, or else from PATH, or else "".
func (l Launcher) find(folders ...string) string {
	for _, folder := range slices.Concat(folders, filepath.SplitList(os.Getenv("PATH"))) {
		// mpirun takes the folder above its own for its installation, and refuses that of /bin.
		folder, err := filepath.EvalSymlinks(folder)
		if err != nil || !filepath.IsAbs(folder) {
			continue
		}
		for _, name := range commands[l] {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && (l != Mpirun || !isHydra(path)) {
				return path
			}
		}
	}
	return ""
}

// isHydra sees through the mpirun that MPICH installs.
func isHydra(command string) bool {
	target, _ := filepath.EvalSymlinks(command)
	return slices.Contains(commands[Hydra], filepath.Base(target))
}

// A route is the launcher that runs a job. The zero route is the keeper on this host.
type route struct {
	Launcher Launcher
	Command  string
	Reason   string // why it was chosen, if the user may wonder
}

func (r route) handsOver() bool { return r.Launcher != "" && r.Launcher != SSH }

func chooseRoute(named Launcher, p plan) (route, error) {
	isFar := p.Hosts.includeAnother()
	if p.Join.Address != "" || named == SSH && !isFar {
		return route{}, nil
	}
	inSlurm := os.Getenv("SLURM_JOB_ID") != "" && Srun.find() != ""
	mpi := findMPI(p)
	r := route{Launcher: named}
	switch {
	case named != "":
	case isFar && inSlurm && mpi.launcher != Mpirun:
		r.Launcher = Srun
	case mpi.launcher != "":
		r.Launcher, r.Reason = mpi.launcher, "the program uses "+mpi.name
	case isFar:
		return chooseAmongInstalled(p)
	default:
		return route{}, nil
	}
	if r.Launcher == mpi.launcher {
		r.Command = r.Launcher.find(mpi.folders...)
	}
	name, reason := commands[r.Launcher][len(commands[r.Launcher])-1], ""
	if r.Reason != "" {
		reason = r.Reason + ", and "
	}
	if r.Command = cmp.Or(r.Command, r.Launcher.find()); r.Command == "" {
		return r, failf(StatusNotFound, "%s%s is not on PATH", cmp.Or(reason, "the launcher "), name)
	}
	if lack := r.Launcher.lacks(p); lack != "" {
		return r, failf(StatusUsage, "%s%s %s", reason, name, lack)
	}
	return r, nil
}

// chooseAmongInstalled takes the first launcher that can run the job as asked.
func chooseAmongInstalled(p plan) (route, error) {
	var passedOver string
	for _, launcher := range []Launcher{Hydra, Mpirun, SSH} {
		command, lack := launcher.find(), launcher.lacks(p)
		if command != "" && lack == "" {
			return route{launcher, command, passedOver}, nil
		}
		if command != "" {
			passedOver = cmp.Or(passedOver, filepath.Base(command)+" "+lack)
		}
	}
	if passedOver != "" {
		return route{}, failf(StatusNotFound, "%s, and ssh is not on PATH", passedOver)
	}
	return route{}, failf(StatusNotFound, "a job on other hosts needs ssh, a Slurm allocation, or mpiexec.hydra (MPICH) or mpirun (Open MPI) on PATH")
}
