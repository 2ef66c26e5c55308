package sharedfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func save(t *testing.T, args ...string) testjob.Result {
	return testjob.Run(t, 2, append([]string{testjob.Build(t, "./testdata/saver")}, args...)...)
}

// drafts lists the files of their locks too.
func drafts(folder string) []string {
	return must.Get(filepath.Glob(filepath.Join(folder, ".farside-save-*")))
}

// awaitDraft returns when a draft other than the stale ones has data in it.
func awaitDraft(t *testing.T, folder, stale string) {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		for _, name := range drafts(folder) {
			if info, err := os.Stat(name); err == nil && info.Size() > 0 && !strings.Contains(stale, name) {
				return
			}
		}
	}
	t.Fatal("no draft appeared")
}

func TestKillLeavesAWholeFile(t *testing.T) {
	folder := t.TempDir()
	save(t, "once", folder).Output(t)
	for round := range 4 {
		stale := strings.Join(drafts(folder), " ")
		job := testjob.Start(t, testjob.Command(t, 2, testjob.Build(t, "./testdata/saver"), "forever", folder))
		pids := job.ReadPIDs(2) // they have loaded and checked the file
		awaitDraft(t, folder, stale)
		if err := syscall.Kill(pids[round%2], syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		job.Wait()
		if len(drafts(folder)) > 2 {
			t.Errorf("drafts pile up: %v", drafts(folder))
		}
	}
	save(t, "once", folder).Output(t)
	if len(drafts(folder)) > 0 {
		t.Errorf("drafts are left: %v", drafts(folder))
	}
}

// On one host PE 1 fails to write its own part. On three, PE 0 fails to write what the others send.
func TestFailedWriteLeavesThePreviousFile(t *testing.T) {
	for hosts, cause := range map[string]string{"1": "dist.Save: on PE 1: saved: cannot write: file too large", "3": "dist.Save: saved: cannot write: file too large"} {
		folder := t.TempDir()
		save := func(mode string) string {
			return testjob.Run(t, 3, "--virtual-hosts", hosts, testjob.Build(t, "./testdata/saver"), mode, folder).Output(t)
		}
		save("once")
		if got := save("full"); !strings.Contains(got, cause) || len(drafts(folder)) > 0 {
			t.Errorf("on %s hosts: got %q, and drafts %v", hosts, got, drafts(folder))
		}
		if got := save("once"); got != "2\n" {
			t.Errorf("on %s hosts: got generation %q, want 2", hosts, got)
		}
	}
}

func TestPEsMustShareTheFile(t *testing.T) {
	const cause = "saved: the PEs do not all see the same file"
	first, second := t.TempDir(), t.TempDir()
	if got := save(t, "once", first, second).Output(t); !strings.Contains(got, cause) || len(drafts(first)) > 0 {
		t.Errorf("got %q, and drafts %v", got, drafts(first))
	}
	for _, folder := range []string{first, first, second} {
		save(t, "once", folder).Output(t)
		save(t, "once", first, second).WantFailure(t, ".*dist.Load: "+cause+".*")
	}
}
