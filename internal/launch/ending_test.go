package launch_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestEndings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cfg            launch.Config
		status         int
		stdout, stderr string
	}{
		"success":                 {script(3, "echo hi"), 0, "hi\nhi\nhi\n", ""},
		"message":                 {role(3, "end", "7", "shmem: PE 1: bad\n\tstack"), 7, "", "flushed\nshmem: PE 1: bad\n\tstack\n"},
		"exit with 0":             {role(2, "end", "0", ""), 0, "", "flushed"},
		"killed":                  {role(4, "killed-in-barrier"), 137, "", "farside: PE 2 was killed by SIGKILL in Barrier\n"},
		"killed after a good end": {role(2, "killed-after-end", "0"), 137, "", "farside: PE 0 was killed by SIGKILL after the job had ended\n"},
		"killed after a failure":  {role(2, "killed-after-end", "7"), 7, "", ""},
		"finalized":               {role(3, "fail-after-finalize"), 4, "ended: false\n", anyText},
		"status":                  {script(3, `[ $FARSIDE_PE = 2 ] && exit 3; sleep 1000`), 3, "", "farside: PE 2 exited with status 3\n"},
		"lone SIGTERM":            {script(2, `[ $FARSIDE_PE = 1 ] && kill $$; sleep 1000`), 143, "", "farside: PE 1 was killed by SIGTERM\n"},
		"orphans":                 {script(2, `setsid sh -c 'sleep 1000 & sleep 1000' & echo hi`), 0, "hi\nhi\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := start(t, c.cfg)
			expect(t, l.finish(c.status, c.stderr), c.stdout)
			if got := l.stderr.String(); c.stderr == anyText && (strings.Count(got, "\n") != 1 || !strings.HasSuffix(got, " exited with status 4\n")) {
				t.Errorf("stderr is %q, want one line with the status", got)
			}
		})
	}
}

func TestManyPEsWithFewFiles(t *testing.T) {
	t.Parallel()
	cfg := script(256, `ulimit -n; [ $FARSIDE_PE = 0 ] && read go && exit 3; exec sleep 1000`)
	l := newLauncher(t, cfg).under(`ulimit -n 1024; exec "$@"`)
	l.Stdin = strings.NewReader("\n")
	expect(t, l.start().finish(3, "farside: PE 0 exited with status 3\n"), strings.Repeat("1024\n", 256))
}

func TestTooFewFiles(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(100, "true")).under(`ulimit -n 64; exec "$@"`)
	l.start().finish(1, anyText)
	if got := l.stderr.String(); strings.Count(got, "\n") != 1 || !strings.HasSuffix(got, "too many open files; raise ulimit -n to 364\n") {
		t.Errorf("stderr is %q", got)
	}
}

func TestStoppedPEIsNotDead(t *testing.T) {
	t.Parallel()
	l := start(t, script(2, `[ $FARSIDE_PE = 1 ] && exit; echo $$; kill -STOP $$; echo continued`))
	l.awaitOutput("\n", 1)
	pid, err := strconv.Atoi(strings.TrimSpace(l.stdout.String()))
	must.Do(err)
	l.await("the PE to stop", func() bool { return isStopped(pid) })
	must.Do(syscall.Kill(pid, syscall.SIGCONT))
	expect(t, l.finish(0, ""), strconv.Itoa(pid)+"\ncontinued\n")
}

func isStopped(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	return strings.Contains(string(status), "State:\tT")
}

// Each PE prints the keeper's pid, from a descendant that has left the session.
const escapingFamily = `setsid sh -c "sleep 1000 & echo $PPID; wait" & sleep 1000`

func TestKilledLauncherLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"front", "group", "front of a stopped job", "keeper"} {
		l := start(t, script(3, escapingFamily))
		l.awaitOutput("\n", 3)
		keeper, err := strconv.Atoi(strings.Fields(l.stdout.String())[0])
		must.Do(err)
		switch victim {
		case "keeper":
			must.Do(syscall.Kill(keeper, syscall.SIGKILL))
			l.finish(137, "farside: the job's keeper process was killed by SIGKILL\n")
			continue
		case "group":
			l.signalGroup(syscall.SIGKILL)
		case "front of a stopped job":
			must.Do(syscall.Kill(-keeper, syscall.SIGSTOP))
			l.await("the keeper to stop", func() bool { return isStopped(keeper) })
			fallthrough
		default:
			l.signal(syscall.SIGKILL)
		}
		l.finish(-1, "")
	}
}

func TestAsInitProcess(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(2, escapingFamily))
	l.SysProcAttr.Cloneflags = syscall.CLONE_NEWPID
	if os.Getuid() != 0 {
		l.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		l.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
	}
	if err := l.Start(); err != nil {
		testjob.Missing(t, "the right to make a PID namespace")
	}
	l.awaitOutput("\n", 2)
	l.signal(syscall.SIGTERM)
	l.finish(143, "")
}
