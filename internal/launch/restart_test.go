package launch_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/tools/must"
)

func restarting(n, restarts int, text string) launch.Config {
	cfg := script(n, text)
	cfg.Restarts = restarts
	return cfg
}

func TestOnlyAKilledPERestartsTheJob(t *testing.T) {
	t.Parallel()
	const killed, again = "farside: PE 0 was killed by SIGKILL\n", "farside: running the job again (restart %d of 2)\n"
	twice := killed + fmt.Sprintf(again, 1) + killed + fmt.Sprintf(again, 2)
	for _, c := range []struct {
		script, stdout, stderr string
		status                 int
	}{
		{`[ $FARSIDE_RESTART = 2 ] || kill -KILL $$`, "0\n1\n2\n", twice, 0},
		{`kill -KILL $$`, "0\n1\n2\n", twice + killed, 137},
		{`exit 3`, "0\n", "farside: PE 0 exited with status 3\n", 3},
		{`kill -SEGV $$`, "0\n", "farside: PE 0 was killed by SIGSEGV\n", 139},
	} {
		expect(t, start(t, restarting(1, 2, "ulimit -c 0; echo $FARSIDE_RESTART; "+c.script)).finish(c.status, c.stderr), c.stdout)
	}
}

func TestInterruptedJobDoesNotRestart(t *testing.T) {
	t.Parallel()
	cfg := restarting(2, 2, `trap 'kill -KILL $$' TERM; echo ready; while :; do sleep 0.05; done 2>/dev/null`)
	for _, l := range []*launcher{start(t, cfg), overSSH(t, "a,b", cfg).start()} {
		l.awaitOutput("ready", 2)
		l.signal(syscall.SIGTERM)
		expect(t, l.finish(137, anyText), "ready\nready\n")
	}
}

func TestTimeoutIsForAllRunsTogether(t *testing.T) {
	t.Parallel()
	cfg := restarting(1, 1000, "sleep 0.2; kill -KILL $$")
	cfg.Timeout = time.Second
	start(t, cfg).finish(124, anyText)
}

func TestEachRunReadsTheWholeInput(t *testing.T) {
	t.Parallel()
	cfg := restarting(2, 2, `[ $FARSIDE_PE = 0 ] || exit 0; [ $FARSIDE_RESTART = 2 ] && exec cat; head -c ${FARSIDE_RESTART}99999 >/dev/null; kill -KILL $$`)
	file := must.Get(os.Open(writeFiles(t, map[string]string{"input": "skipped" + string(seededBytes())}) + "/input"))
	defer file.Close()
	for _, isFile := range []bool{true, false} {
		for _, l := range []*launcher{newLauncher(t, cfg), overSSH(t, "a,b", cfg)} {
			l.Stdin = bytes.NewReader(seededBytes())
			if isFile {
				must.Get(file.Seek(int64(len("skipped")), 0))
				l.Stdin = file
			}
			expect(t, l.start().finish(0, anyText), string(seededBytes()))
		}
	}
}

func TestRestartsLeakNothing(t *testing.T) {
	t.Parallel()
	l := start(t, restarting(2, 20, `[ $FARSIDE_PE = 0 ] || exit 0; ls /proc/$PPID/fd | wc -l; [ $FARSIDE_RESTART = 20 ] || kill -KILL $$`))
	var first, last int
	counts := strings.Fields(l.finish(0, anyText))
	must.Get(fmt.Sscan(counts[0]+" "+counts[20], &first, &last))
	if last > first+8 {
		t.Errorf("the keeper had %d descriptors at first, and %d at last", first, last)
	}
}

func TestLostNodeRejoinsAtARestart(t *testing.T) {
	t.Parallel()
	cfg := restarting(1, 1, `echo "run $FARSIDE_RESTART"; [ $FARSIDE_RESTART = 1 ] || exec sleep 1000`)
	for _, victim := range []int{0, 1} {
		address, nodes := freeAddress(t), make([]*launcher, 3)
		for i := range nodes {
			nodes[i] = node(t, address, i, 3, cfg).start()
		}
		for _, l := range nodes {
			l.awaitOutput("run 0", 1)
		}
		nodes[victim].signal(syscall.SIGKILL)
		nodes[victim].finish(-1, "")
		nodes[victim] = node(t, address, victim, 3, cfg).start()
		for _, l := range nodes {
			if got := l.finish(0, anyText); !strings.HasSuffix(got, "run 1\n") {
				t.Errorf("got %q, want a second run", got)
			}
		}
	}
}

// The host's second login fails, as if it were still booting.
func TestRestartWaitsForAHostThatHasShutDown(t *testing.T) {
	t.Parallel()
	const shutDown = `[ $FARSIDE_RESTART = 1 ] && exec echo again; [ $FARSIDE_PE = 1 ] && kill -TERM 0; exec sleep 1000`
	l := overSSH(t, "a,flaky", restarting(0, 1, shutDown)).start()
	expect(t, l.finish(0, "farside: PE 1 was killed by SIGTERM (on flaky)\nfarside: running the job again (restart 1 of 1)\n"), "again\nagain\n")
}
