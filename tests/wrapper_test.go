package tests

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

// closing runs line as the child of a wrapper that closes the job's descriptors.
func closing(line ...string) []string {
	return append([]string{"bash", "-c", `IFS=, read -r _ a b c <<<"$FARSIDE_JOB"; "$@" {a}<&- {b}<&- {c}<&-; exit`, "wrapper"}, line...)
}

func TestWrapperClosesDescriptors(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--tag=false", "--virtual-hosts=2", "--trace=" + t.TempDir() + "/trace.json"} {
		wantOutput(t, testjob.Run(t, 3, append([]string{flag}, closing(program(t), "hello")...)...), "ranks [0 1 2]\n")
	}
}

func TestWrapperCannotJoinTwice(t *testing.T) {
	t.Parallel()
	r := testjob.Run(t, 1, closing("sh", "-c", `"$0" hello; "$0" hello`, program(t))...)
	if r.Status == 0 || !strings.Contains(r.Stderr, "another process has joined the job as this PE") {
		t.Errorf("got %v", r)
	}
}

// idleJob starts a job whose PE never joins it, and returns that PE's variables.
func idleJob(t *testing.T) (*testjob.Job, []string) {
	j := testjob.Start(t, testjob.Command(t, 1, "sh", "-c", `echo $(env | grep -E '^FARSIDE_(JOB|PE)'); exec sleep 60`))
	return j, strings.Fields(j.ReadLine())
}

func outsider(t *testing.T, variables []string) *exec.Cmd {
	cmd := exec.Command(program(t), "hello")
	cmd.Env, cmd.Dir = slices.Concat(os.Environ(), variables), "/"
	return cmd
}

func TestWrapperOfAnotherUserCannotJoin(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.Root) // to start another user's process
	_, variables := idleJob(t)
	cmd := outsider(t, variables)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	testjob.Exec(t, cmd).WantFailure(t, `shmem: PE 0: .* belongs to another user .*`)
	wantOutput(t, testjob.Exec(t, outsider(t, variables)), "ranks [0]\n")
}

func TestWrapperWithStaleEnvironment(t *testing.T) {
	t.Parallel()
	const refusal = `shmem: PE 0: .* has ended.*`
	j, variables := idleJob(t)
	// The pid and inodes fit, as they might again after a reboot, but the job's id does not.
	other := slices.Clone(variables)
	for i, pair := range other {
		_, rest, _ := strings.Cut(pair, ",")
		if strings.HasPrefix(pair, "FARSIDE_JOB_SOURCE=") {
			other[i] = "FARSIDE_JOB_SOURCE=1," + rest
		}
	}
	testjob.Exec(t, outsider(t, other)).WantFailure(t, refusal)
	_ = j.Cmd.Process.Signal(syscall.SIGTERM)
	j.Wait()
	testjob.Exec(t, outsider(t, variables)).WantFailure(t, refusal)
}

// The PE is not the launcher's descendant, so only its lifeline can end it.
func TestWrapperLeavesTheLifeline(t *testing.T) {
	t.Parallel()
	j, variables := idleJob(t)
	cmd := exec.Command(testjob.Build(t, "./testdata/idle"))
	cmd.Env = slices.Concat(os.Environ(), variables)
	pe := testjob.Start(t, cmd)
	pe.ReadLine()
	j.Grace = 10 * time.Second
	_ = j.Cmd.Process.Kill()
	j.Wait()
	r := pe.Wait()
	if cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
		t.Errorf("want SIGKILL, got %v", r)
	}
}
