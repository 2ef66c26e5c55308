package sharedfile_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func writer(t *testing.T) string { return testjob.Build(t, "./testdata/writer") }

func wantOnlyTheOldFile(t *testing.T, path string) {
	t.Helper()
	if got, files := string(must.Get(os.ReadFile(path))), must.Get(os.ReadDir(filepath.Dir(path))); got != "old" || len(files) > 1 {
		t.Errorf("got the contents %.20q, and the files %v", got, files)
	}
}

func TestFailedOutputLeavesTheOldFile(t *testing.T) {
	path := testjob.WriteFile(filepath.Join(t.TempDir(), "out"), "old")
	for hosts, closing := range map[string]string{"1": "-with-error=false", "3": "-with-error"} {
		for trouble, cause := range map[string]string{
			"one fails":           `PE (1|\d: dist.File.Close: on PE 1): bad record`,
			"one fails elsewhere": "PE 1: bad record",
			"all fail":            `PE \d: bad record`,
			"full in Write":       `PE \d: dist.File.Close: .*out: cannot write: file too large`,
			"full in Close":       `PE \d: dist.File.Close: .*out: cannot write: file too large`,
		} {
			testjob.Run(t, 3, "--virtual-hosts", hosts, writer(t), closing, "-trouble", trouble, path).WantFailure(t, "shmem: "+cause)
			wantOnlyTheOldFile(t, path)
		}
	}
}

func TestKilledOutputLeavesNothing(t *testing.T) {
	path := testjob.WriteFile(filepath.Join(t.TempDir(), "out"), "old")
	job := testjob.Start(t, testjob.Command(t, 2, writer(t), "-trouble=wait", path))
	must.Do(syscall.Kill(job.ReadPIDs(2)[0], syscall.SIGKILL))
	job.Wait()
	wantOnlyTheOldFile(t, path)
}

func TestOutputGoesToStdout(t *testing.T) {
	var want strings.Builder
	for rank := range 3 {
		want.WriteString(strings.Repeat(strconv.Itoa(rank)+"\n", 1<<20))
	}
	if got := testjob.Run(t, 3, "--virtual-hosts", "2", writer(t), "/dev/stdout").Output(t); got != want.String() {
		t.Errorf("got %d bytes that are not the %d in the order of ranks", len(got), want.Len())
	}

	// With no launcher, the output is the shell's own file.
	path := testjob.WriteFile(filepath.Join(t.TempDir(), "log"), "earlier\n")
	testjob.Do(t, "sh", "-c", `"$0" /dev/stdout >> "$1"`, writer(t), path)
	if got := must.Get(os.ReadFile(path)); !slices.Equal(got, []byte("earlier\n"+want.String()[:2<<20])) {
		t.Errorf("got %d bytes that start with %.20q", len(got), got)
	}
}
