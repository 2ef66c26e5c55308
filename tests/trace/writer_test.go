package trace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// withoutCommand is byVariable with an empty PATH.
func withoutCommand(t *testing.T, args ...string) (*exec.Cmd, string) {
	cmd, path := byVariable(t, args...)
	cmd.Env = append(cmd.Env, "PATH="+t.TempDir())
	return cmd, path
}

// withOtherCommand is byVariable where farside is of a release that cannot write the trace.
func withOtherCommand(t *testing.T, args ...string) (*exec.Cmd, string) {
	cmd, path := byVariable(t, args...)
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "farside"), []byte("#!/bin/sh\necho unknown command >&2; exit 2\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	cmd.Env = append(cmd.Env, "PATH="+folder)
	return cmd, path
}

func TestProgramIsInitialisedOnce(t *testing.T) {
	for name, command := range map[string]func(*testing.T, ...string) (*exec.Cmd, string){
		"with farside": byVariable, "without": withoutCommand, "with another release": withOtherCommand,
	} {
		t.Run(name, func(t *testing.T) {
			cmd, path := command(t, goProgram(t), "shmem")
			log := filepath.Join(t.TempDir(), "starts")
			cmd.Env = append(cmd.Env, "LOG_STARTS="+log)
			testjob.Start(t, cmd).Wait().Output(t)
			if starts, err := os.ReadFile(log); string(starts) != "variable\ninit\n" {
				t.Errorf("the program's initialisers logged %q, %v", starts, err)
			}
			read(t, path).wantOfAll(t, 1, strings.ReplaceAll(shmemCalls, "+1", "+0"))
		})
	}
}

func TestPEWritesForItsHost(t *testing.T) {
	testjob.Need(t, "mpiexec.hydra")
	hydra := func(args ...string) (testjob.Result, timeline) {
		cmd, path := byVariable(t, append([]string{"mpiexec.hydra", "-n", "4", "env", "PATH=", goProgram(t)}, args...)...)
		return testjob.Start(t, cmd).Wait(), read(t, path)
	}
	r, l := hydra("shmem")
	r.Output(t)
	l.wantOfAll(t, 4, shmemCalls)

	const calls = 40000 // more than a track holds
	r, l = hydra("flood", "1", "40000")
	r.Output(t)
	l.wantOfAll(t, 4, goStart+strings.Repeat("put Set +1 8B, ", calls)+"setup Finalize")

	if r, l = hydra("mismatch"); r.Status == 0 || strings.Contains(r.Stderr, "incomplete") {
		t.Errorf("want a failure with a whole trace, got %v", r)
	}
	l.wantCalls(t, 1, 4, goStart+"collective Reduce 16B unfinished")
}

func TestKilledPELeavesWhatItHadWritten(t *testing.T) {
	cmd, path := withoutCommand(t, goProgram(t), "pause", "after an inner Finalize")
	job := testjob.Start(t, cmd)
	job.ReadLine()
	if err := cmd.Process.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	job.Wait()
	l, err := parse(path)
	if err != nil || l.complete {
		t.Fatalf("complete: %t, error: %v", l.complete, err)
	}
	l.wantOfAll(t, 1, goStart+"setup Init, setup Finalize")
}

func TestPETellsOfAFileThatIsFull(t *testing.T) {
	cmd, _ := withoutCommand(t, "/bin/sh", "-c", `ulimit -f 8192; exec "$0" flood 1 200000`, goProgram(t))
	if r := testjob.Start(t, cmd).Wait(); r.Status != 0 || strings.Count(r.Stderr, "is incomplete: file too large") != 1 {
		t.Errorf("want one line about the trace, got %v", r)
	}
}
