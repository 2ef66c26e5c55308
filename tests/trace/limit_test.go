package trace_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

const limit = 1 << 20

var stopNotice = regexp.MustCompile(`\Afarside: the trace ".*" has stopped at its limit of 1 MiB; for the whole job use --profile, or raise FARSIDE_TRACE_SIZE\n\z`)

func limited(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Environ(), "FARSIDE_TRACE_SIZE=1M", "FARSIDE_NETWORK=lo")
	return cmd
}

// wantStopped checks a job that has counted its atomics across the stop of its trace.
func wantStopped(t *testing.T, r testjob.Result, paths ...string) {
	t.Helper()
	if r.Status != 0 || r.Stdout != "counted\n" || !stopNotice.MatchString(r.Stderr) {
		t.Errorf("got %v", r)
	}
	for _, path := range paths {
		l, err := parse(path)
		if size := must.Get(os.Stat(path)).Size(); err != nil || l.complete || l.limit != limit || size > limit || size < limit*3/4 {
			t.Errorf("%s has %d bytes and the limit %d; complete: %t, error: %v", path, size, l.limit, l.complete, err)
		}
	}
}

func TestTraceStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]func(*testing.T) string{"Go": goProgram, "C": cProgram} {
		for _, flag := range []string{"--virtual-hosts=1", "--virtual-hosts=2", "--chaos=1"} {
			t.Run(name+flag, func(t *testing.T) {
				cmd, path := launched(t, 3, flag, program(t), "count")
				wantStopped(t, testjob.Exec(t, limited(cmd)), path)
			})
		}
		t.Run(name+" with no launcher", func(t *testing.T) {
			cmd, path := withoutCommand(t, program(t), "count")
			wantStopped(t, testjob.Exec(t, limited(cmd)), path)
		})
	}
	t.Run("Java", func(t *testing.T) {
		cmd, path := launched(t, 3, append(testjob.Java(t, "testdata/Program.java"), "count")...)
		wantStopped(t, testjob.Exec(t, limited(cmd)), path)
	})
}

func TestEachHostsFileStopsWithOneNotice(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "mpiexec.hydra")
	cmd, path := byVariable(t, "mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1:2,127.0.0.2:1", "-n", "3", cProgram(t), "count")
	wantStopped(t, testjob.Exec(t, limited(cmd)), path, strings.TrimSuffix(path, "json")+"pe2.json")
}

func TestGatheredTraceStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	free := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	must.Do(free.Close())
	node := func(number string, flags ...string) *exec.Cmd {
		cmd := exec.Command(testjob.Launcher(t), append([]string{"run", "--join", free.Addr().String(), "--nodes=2", "--node", number}, flags...)...)
		cmd.Env = append(cmd.Environ(), "FARSIDE_SECRET=a secret for this test alone", "FARSIDE_NETWORK=lo")
		return cmd
	}
	path, program := filepath.Join(t.TempDir(), "out.json"), goProgram(t)
	second := testjob.Start(t, node("1", "-n", "1", program, "count"))
	wantStopped(t, testjob.Exec(t, limited(node("0", "-n", "2", "--trace", path, program, "count"))), path)
	if r := second.Wait(); r.Status != 0 {
		t.Error(r)
	}
}

func TestBadLimitIsRefused(t *testing.T) {
	t.Parallel()
	for value, cause := range map[string]string{"500": "want at least 64K; a number alone counts bytes", "big": "not a size; .*"} {
		supervised, _ := launched(t, 3, goProgram(t), "upc")
		alone, _ := byVariable(t, cProgram(t), "shmem")
		for _, cmd := range []*exec.Cmd{supervised, alone} {
			cmd.Env = append(cmd.Environ(), "FARSIDE_TRACE_SIZE="+value)
			testjob.Exec(t, cmd).WantFailure(t, `.*: FARSIDE_TRACE_SIZE="`+value+`": `+cause)
		}
	}
}
