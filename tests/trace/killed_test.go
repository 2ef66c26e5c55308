package trace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// scribeOf returns the pid of the process that writes a trace.
func scribeOf(t *testing.T, path string) int {
	t.Helper()
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if words, _ := os.ReadFile(folder + "/cmdline"); string(words) == "farside-scribe\x00trace\x00"+path+"\x00" {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			return pid
		}
	}
	t.Fatalf("no process writes %s", path)
	return 0
}

// Slurm kills all the processes of a step at once, so that none can say anything.
func TestReportTellsOfAKilledScribe(t *testing.T) {
	t.Parallel()
	for _, moment := range []string{"running", "after an inner Finalize", "after starting again"} {
		t.Run(moment, func(t *testing.T) {
			cmd, path := byVariable(t, goProgram(t), "pause", moment)
			job := testjob.Start(t, cmd)
			job.ReadLine()
			for _, pid := range []int{scribeOf(t, path), cmd.Process.Pid} {
				if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
					t.Fatal(err)
				}
			}
			job.Wait()
			report := testjob.Exec(t, exec.Command(testjob.Launcher(t), "report", path)).Output(t)
			if !strings.Contains(report, "the recording did not reach the end of the job") {
				t.Errorf("the report is\n%s", report)
			}
		})
	}
}
