package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

// A lateJob has one task that is held back until the others have said so. They write their stderr to one file.
type lateJob struct{ log, program string }

func newLateJob(t *testing.T) lateJob {
	return lateJob{filepath.Join(t.TempDir(), "log"), clusterProgram(t)}
}

func (j lateJob) task(lateRank int) []string {
	const script = `[ ${PMI_RANK:-$PMIX_RANK} = $2 ] && until [ -s "$1" ]; do sleep 1; done; exec "$0" report 2>>"$1"`
	return []string{"sh", "-c", script, j.program, j.log, fmt.Sprint(lateRank)}
}

func (j lateJob) wantNotice(t *testing.T, pattern string) {
	t.Helper()
	if text, _ := os.ReadFile(j.log); !regexp.MustCompile(`^shmem: PE \d: after 20s, start-up still waits for ` + pattern + "\n$").Match(text) {
		t.Errorf("want one line that matches `%s`, got %q", pattern, text)
	}
}

func TestSlowStartIsAnnouncedOnceAndGoesOn(t *testing.T) {
	t.Parallel()
	var launchers sync.WaitGroup // they wait side by side, so that the test lasts as long as one
	for name, test := range map[string]func(*testing.T){
		"Hydra": slowStartUnderHydra, "mpirun": slowStartUnderMpirun, "census": slowStartInCensus, "rendezvous": slowStartAtRendezvous,
	} {
		launchers.Go(func() { t.Run(name, test) })
	}
	launchers.Wait()
}

func wantSuccess(t *testing.T, jobs ...*testjob.Job) {
	t.Helper()
	for _, job := range jobs {
		if r := job.Wait(); r.Status != 0 {
			t.Error(r)
		}
	}
}

func slowStartUnderHydra(t *testing.T) {
	testjob.Need(t, "mpiexec.hydra")
	j := newLateJob(t)
	wantSuccess(t, testjob.Start(t, exec.Command("mpiexec.hydra", append([]string{"-n", "4"}, j.task(2)...)...)))
	j.wantNotice(t, `all 4 of Hydra's tasks to join; .* reaches its init`)
}

func slowStartUnderMpirun(t *testing.T) {
	testjob.Need(t, testjob.OpenMPI, testjob.Cgo) // for PMIx
	j := newLateJob(t)
	wantSuccess(t, testjob.Start(t, exec.Command("mpirun", append([]string{"--allow-run-as-root", "--oversubscribe", "-n", "3"}, j.task(0)...)...)))
	j.wantNotice(t, `all 3 of mpirun's tasks to join; .*`)
}

func slowStartInCensus(t *testing.T) {
	j := newLateJob(t)
	wantSuccess(t, (&standIn{size: 3, mapping: fluxRefusal}).start(t, j.task(1)...)...)
	j.wantNotice(t, `all 3 of .* tasks to join; .*`)
}

func slowStartAtRendezvous(t *testing.T) {
	j, tasks, stopped := startWithPEStoppedAtRendezvous(t)
	awaitFile(t, j.log)
	if err := syscall.Kill(stopped, syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	wantSuccess(t, tasks...)
	// The stopped PE may find, as it goes on, that its own wait has been long too.
	j.wantNotice(t, `this host's PEs \[1\] to fetch the shared memory; .*(\nshmem: PE 1: .*)?`)
}

// startWithPEStoppedAtRendezvous stops PE 1 in the launcher's barrier, and only then lets PE 0 come.
func startWithPEStoppedAtRendezvous(t *testing.T) (j lateJob, tasks []*testjob.Job, stopped int) {
	const script = `echo $$; [ $PMI_RANK = 0 ] && until [ -e "$1.go" ]; do sleep 0.1; done; exec "$0" report 2>>"$1"`
	j, s := newLateJob(t), &standIn{size: 2, mapping: "rc=0 value=(vector,(0,1,2))"}
	tasks = s.start(t, "sh", "-c", script, j.program, j.log)
	if _, err := fmt.Sscan(tasks[1].ReadLine(), &stopped); err != nil {
		t.Fatal(err)
	}
	awaitCondition(t, "PE 1 in the barrier", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.waiting) == 1
	})
	if err := syscall.Kill(stopped, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(j.log+".go", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	return j, tasks, stopped
}

func awaitFile(t *testing.T, path string) {
	t.Helper()
	awaitCondition(t, "a line in "+path, func() bool {
		text, _ := os.ReadFile(path)
		return len(text) > 0
	})
}

func awaitCondition(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
