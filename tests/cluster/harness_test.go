//go:build cluster

// Package cluster runs jobs over ssh and under Hydra, mpirun and Slurm, on the hosts that hosts.sh makes.
package cluster

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

const module = "github.com/farside/farside"

var tools = []string{"ip", "ss", "nft", "mpiexec.hydra", "mpicc.mpich", "mpirun.openmpi", "mpicc.openmpi", "slurmctld", "slurmd", "srun", "ssh", "/usr/sbin/sshd"}

// TestMain starts over inside the cluster.
func TestMain(m *testing.M) {
	if os.Getenv("TEST_CLUSTER_SSH") == "" {
		for _, tool := range tools {
			if _, err := exec.LookPath(tool); err != nil {
				log.Fatalf("%s is missing; docs/cluster.md lists the packages", tool)
			}
		}
		log.Fatal(syscall.Exec("./hosts.sh", append([]string{"./hosts.sh", "./slurm.sh", "./sshd.sh"}, os.Args...), os.Environ()))
	}
	os.Args = slices.Insert(os.Args, 1, "-test.parallel=4") // some launchers spin
	testjob.Main(m)
}

// A layout places a job's PEs.
type layout struct {
	name   string
	hosts  []string
	each   int
	cyclic bool
}

var (
	pair    = layout{"pair", []string{"alpha", "beta"}, 1, false}
	block   = layout{"block", []string{"alpha", "beta"}, 2, false}
	cyclic  = layout{"cyclic", []string{"alpha", "beta"}, 2, true}
	oneHost = layout{"one host", []string{"beta"}, 3, false}
)

func (l layout) size() int { return len(l.hosts) * l.each }

func (l layout) hostOf(rank int) string {
	if l.cyclic {
		return l.hosts[rank%len(l.hosts)]
	}
	return l.hosts[rank/l.each]
}

func (l layout) slots(each int) string {
	suffix := ":" + strconv.Itoa(each)
	return strings.Join(l.hosts, suffix+",") + suffix
}

func (l layout) choose(ifBlock, ifCyclic string) string {
	if l.cyclic {
		return ifCyclic
	}
	return ifBlock
}

// reports returns the line that each PE prints about its place.
func (l layout) reports(prefix string) (lines []string) {
	for rank := range l.size() {
		var neighbours []int
		for other := range l.size() {
			if l.hostOf(other) == l.hostOf(rank) {
				neighbours = append(neighbours, other)
			}
		}
		lines = append(lines, fmt.Sprintf("%s%d of %d on %s with %v", prefix, rank, l.size(), l.hostOf(rank), neighbours))
	}
	return lines
}

// A launcher gives the start of a command line, as a user would write it.
type launcher struct {
	id, name string
	line     func(layout) string
}

var (
	hydra = launcher{"hydra", "Hydra", func(l layout) string {
		return fmt.Sprintf("mpiexec.hydra -n %d -hosts %s", l.size(), l.choose(l.slots(l.each), l.slots(1)))
	}}
	mpirun = launcher{"mpirun", "mpirun", func(l layout) string {
		return fmt.Sprintf("mpirun.openmpi -n %d -H %s --bind-to none --map-by %s", l.size(), l.slots(l.each), l.choose("slot", "node"))
	}}
	srun      = slurmWith("pmi2")
	srunPMIx  = slurmWith("pmix")
	launchers = []launcher{hydra, mpirun, srun}
)

func slurmWith(plugin string) launcher {
	return launcher{"srun-" + plugin, "Slurm", func(l layout) string {
		return fmt.Sprintf("srun --quiet --mpi=%s -N %d --ntasks-per-node %d -w %s -m %s",
			plugin, len(l.hosts), l.each, strings.Join(l.hosts, ","), l.choose("block", "cyclic"))
	}}
}

// command returns the command that runs a program, which may follow NAME=value pairs.
func (l launcher) command(where layout, program ...string) *exec.Cmd {
	words := slices.Concat(strings.Fields(l.line(where)), []string{"env"}, program)
	return exec.Command(words[0], words[1:]...)
}

func (l launcher) run(t *testing.T, where layout, program ...string) testjob.Result {
	t.Helper()
	return start(t, l.command(where, program...)).Wait()
}

// start is testjob.Start for launchers that may return a moment before their last process has gone.
func start(t *testing.T, cmd *exec.Cmd) *testjob.Job {
	t.Helper()
	j := testjob.Start(t, cmd)
	j.Grace = 5 * time.Second
	return j
}

func underEach(t *testing.T, test func(*testing.T, launcher)) {
	t.Parallel()
	for _, l := range launchers {
		testjob.Parallel(t, l.id, func(t *testing.T) { test(t, l) })
	}
}

func goProgram(t *testing.T) string { return testjob.Build(t, "./program") }

// goVariant builds the Go program in another way.
func goVariant(t *testing.T, variable string, flags ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "program")
	testjob.Do(t, slices.Concat([]string{"env", variable, "go", "build", "-buildvcs=false", "-o", binary}, flags, []string{"./program"})...)
	return binary
}

func cProgram(t *testing.T) string { return testjob.Compile(t, "oshcc", "testdata/job.c") }

// on runs a shell command on a host.
func on(t *testing.T, host, command string) string {
	t.Helper()
	return testjob.Do(t, os.Getenv("TEST_CLUSTER_SSH"), host, command)
}

func wantLines(t *testing.T, output string, want []string) {
	t.Helper()
	if !slices.Equal(testjob.SortedLines(output), slices.Sorted(slices.Values(want))) {
		t.Errorf("got\n%s\nwant, in any order,\n%s", output, strings.Join(want, "\n"))
	}
}

// wantFailure looks for a line among whatever the launcher adds.
func wantFailure(t *testing.T, r testjob.Result, pattern string) {
	t.Helper()
	if r.Status == 0 || !regexp.MustCompile(pattern).MatchString(r.Stderr) {
		t.Errorf("want a failure that says `%s`, got %v", pattern, r)
	}
}

// A heldJob runs the scenario "hold".
type heldJob struct {
	*testjob.Job
	t    *testing.T
	pids []int // by rank
}

func hold(t *testing.T, l launcher, where layout, variables ...string) heldJob {
	t.Helper()
	return awaitHold(t, l.command(where, append(variables, goProgram(t), "hold")...), where)
}

func awaitHold(t *testing.T, cmd *exec.Cmd, where layout) heldJob {
	t.Helper()
	j := start(t, cmd)
	return heldJob{j, t, j.ReadPIDs(where.size())}
}

func (j heldJob) signal(rank int, sig syscall.Signal) {
	j.t.Helper()
	if err := syscall.Kill(j.pids[rank], sig); err != nil {
		j.t.Fatalf("PE %d: %v\n%v", rank, err, j.Wait())
	}
}

// release lets the job end, which must go well.
func (j heldJob) release() {
	j.t.Helper()
	j.signal(0, syscall.SIGUSR1)
	j.Wait().Output(j.t)
}

// awaitDeath fails the test unless all the PEs have exited by the deadline.
func (j heldJob) awaitDeath(deadline time.Time) {
	j.t.Helper()
	for rank, pid := range j.pids {
		if !testjob.ExitsBy(pid, deadline) {
			j.t.Errorf("PE %d still runs", rank)
		}
	}
}

// sockets returns what ss, with the given options, shows of a PE's network sockets.
func (j heldJob) sockets(where layout, rank int, options string) (lines []string) {
	j.t.Helper()
	for line := range strings.Lines(on(j.t, where.hostOf(rank), "ss -Hntup "+options)) {
		if strings.Contains(line, fmt.Sprintf("pid=%d,", j.pids[rank])) {
			lines = append(lines, line)
		}
	}
	return lines
}
