package launch

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/env"
)

// handOver has the cluster's own launcher run a job on other hosts. Unless a
// build must be removed afterwards, that launcher replaces this process.
func handOver(cfg Config, chaos env.Seed, prog program, stdio [3]*os.File) (status int, err error) {
	cmd, err := clusterCommand(cfg)
	if err != nil {
		return 0, err
	}
	mustClean := prog.IsSource
	if mustClean {
		// Every host must see the working directory, whereas each has a /tmp of its own.
		dir, err := filepath.Abs(".farside-" + rand.Text())
		if err != nil {
			return 0, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		if prog, status = build(prog, dir, &inbox{direct: notifyInterrupts()}); status != 0 {
			return status, nil
		}
	}
	path, err := filepath.Abs(prog.Path)
	if err != nil {
		return 0, err
	}
	cmd.Args = slices.Concat(cmd.Args, []string{path}, cfg.Args)
	if chaos.IsSet { // nobody may be left to say so when the job fails
		_, _ = fmt.Fprintf(stdio[2], "farside: the job runs with --chaos=%d\n", chaos.Value)
	}
	if !mustClean && stdio == [3]*os.File{os.Stdin, os.Stdout, os.Stderr} {
		return 0, fmt.Errorf("cannot run %s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, cmd.Environ()))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdio[0], stdio[1], stdio[2]
	return accompany(cmd)
}

// accompany runs cmd to its end, and passes signals on to it.
func accompany(cmd *exec.Cmd) (status int, err error) {
	runtime.LockOSThread() // Pdeathsig watches the thread
	defer runtime.UnlockOSThread()
	signals := notifyInterrupts()
	signal.Notify(signals, unix.SIGUSR1, unix.SIGUSR2)
	defer signal.Stop(signals)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: unix.SIGTERM}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case sig := <-signals:
			// The terminal has told cmd too, and launchers take a second Ctrl-C as an order to give up.
			if sig != unix.SIGINT || !ownsTerminal() {
				_ = cmd.Process.Signal(sig)
			}
		case err := <-done:
			if cmd.ProcessState == nil {
				return 0, err
			}
			if end := cmd.ProcessState.Sys().(syscall.WaitStatus); end.Signaled() {
				return signalStatus(end.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}

func ownsTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()
	group, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

// clusterCommand returns the best launcher at hand, with all its options.
func clusterCommand(cfg Config) (*exec.Cmd, error) {
	hosts := cfg.Hosts.deal(cfg.PEs)
	if os.Getenv("SLURM_JOB_ID") != "" && isOnPath("srun") {
		cmd := exec.Command("srun", srunOptions(cfg, hosts)...)
		cmd.Env = append(cmd.Environ(), cfg.Env...)
		return cmd, nil
	}
	if slices.Contains(cfg.Args, ":") {
		return nil, failf(StatusUsage, `the argument ":" cannot reach other hosts, as their launcher starts another program there`)
	}
	if isOnPath("mpiexec.hydra") {
		return exec.Command("mpiexec.hydra", hydraOptions(cfg, hosts)...), nil
	}
	for _, name := range []string{"mpirun.openmpi", "mpirun"} {
		if isOnPath(name) {
			return exec.Command(name, mpirunOptions(cfg, hosts)...), nil
		}
	}
	return nil, failf(StatusNotFound, "a job on other hosts needs a Slurm allocation, or mpiexec.hydra (MPICH) or mpirun (Open MPI) on PATH")
}

func isOnPath(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// srunOptions leaves each host's share to the allocation. Told a host for each
// task, Slurm would report every task as alone on its host.
func srunOptions(cfg Config, hosts Hosts) []string {
	var names []string
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	options := []string{
		"--mpi=pmi2", "--ntasks=" + strconv.Itoa(cfg.PEs), "--nodes=" + strconv.Itoa(len(hosts)), "--nodelist=" + strings.Join(names, ","),
		"--distribution=block", "--overcommit", "--kill-on-bad-exit", "--export=ALL", "--input=0",
	}
	if cfg.Tag {
		options = append(options, "--label")
	}
	if cfg.Bind == BindCore {
		options = append(options, "--cpu-bind=cores")
	}
	return options
}

func hydraOptions(cfg Config, hosts Hosts) []string {
	options := []string{"-n", strconv.Itoa(cfg.PEs), "-hosts", hosts.String(), "-bind-to", cfg.Bind.String()}
	if cfg.Tag {
		options = append(options, "-prepend-rank")
	}
	for _, pair := range cfg.Env {
		name, value, _ := strings.Cut(pair, "=")
		options = append(options, "-genv", name, value)
	}
	return options
}

// Unlike the other two, mpirun passes on only the variables that it is given.
// Those that describe this host, this login or mpirun itself stay behind.
var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	staysBehind  = regexp.MustCompile(`^(_|HOSTNAME|PWD|DISPLAY|(SSH|OMPI|PMIX|PMI)_.*)$`)
)

func mpirunOptions(cfg Config, hosts Hosts) []string {
	binding := map[Pinning]string{BindNone: "none", BindCore: "core:overload-allowed"}[cfg.Bind]
	options := []string{"-n", strconv.Itoa(cfg.PEs), "--host", hosts.String(), "--map-by", "slot", "--bind-to", binding, "--allow-run-as-root"}
	if cfg.Tag {
		options = append(options, "--tag-output")
	}
	given := map[string]string{} // bare names keep the inherited values out of ps
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); variableName.MatchString(name) && !staysBehind.MatchString(name) {
			given[name] = name
		}
	}
	for _, pair := range cfg.Env {
		name, _, _ := strings.Cut(pair, "=")
		given[name] = pair
	}
	for _, variable := range slices.Sorted(maps.Values(given)) {
		options = append(options, "-x", variable)
	}
	return options
}
