package launch_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/tools/must"
)

// bashIn runs text as one PE, in a folder of its own.
func bashIn(t *testing.T, text string) (cfg launch.Config, folder string) {
	folder = t.TempDir()
	return launch.Config{PEs: 1, Program: "bash", Args: []string{"-c", `cd "$0"; ` + text, folder}}, folder
}

func killedLine(names string) string {
	return "farside: killed " + names + ", which the PEs left running; output may be lost\n"
}

const waitingForSleep = `farside: the PEs have ended; waiting for "sleep" to finish with their output` + "\n"

func TestFiltersFinish(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		status int
	}{
		"slow to start":           {`seq 3 > >(sleep 1; cat >out)`, 0},
		"line by line":            {`seq 3 > >(while read n; do sleep 0.4; echo $n; done >out)`, 0},
		"pipeline":                {`seq 3 > >(tac | (sleep 1; sort) | cat >out)`, 0},
		"work after the input":    {`seq 3 > >(cat >part; sleep 1 </dev/null; mv part out)`, 0},
		"named pipe":              {`mkfifo p; ( (sleep 1; cat) <p >part; mv part out) & seq 3 >p`, 0},
		"input that is closed":    {`mkfifo p; sort -n p | (sleep 1; sed -n 1,3p >out) & seq 900000 >p`, 0},
		"input that is held open": {`exec > >(sort >out); sleep 1000 & seq 3`, 0},
		"failed job":              {`seq 3 > >(sleep 1; cat >out); exit 3`, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg, folder := bashIn(t, c.script)
			start(t, cfg).finish(c.status, anyText)
			out, _ := os.ReadFile(filepath.Join(folder, "out"))
			expect(t, string(out), "1\n2\n3\n")
		})
	}
}

func TestFilterOfAKilledPEFinishes(t *testing.T) {
	t.Parallel()
	cfg, _ := bashIn(t, `if [ $FARSIDE_PE = 0 ]; then exec > >(tac >part; sleep 1; cat part); seq 2; : >go; exec sleep 1000; fi; until [ -e go ]; do sleep 0.1; done; exit 3`)
	cfg.PEs = 2
	expect(t, start(t, cfg).finish(3, "farside: PE 1 exited with status 3\n"), "2\n1\n")
}

func TestFilterWaitsForASlowReader(t *testing.T) {
	t.Parallel()
	cfg, _ := bashIn(t, `echo > >(seq 200000)`)
	l := newLauncher(t, cfg)
	r := l.startWithPipe()
	time.Sleep(4 * time.Second) // long enough to be announced, if it counted
	out, err := io.ReadAll(r)
	must.Do(err)
	if lines := strings.Count(string(out), "\n"); lines != 200000 {
		t.Errorf("got %d lines", lines)
	}
	l.finish(0, "")
}

func TestEndlessLeftoversAreKilled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, stderr string }{
		"idle":                {`sleep 1000 &`, ""},
		"idle with a file":    {`sleep 1000 >log &`, killedLine(`"sleep"`)},
		"spinning":            {`while :; do :; done &`, killedLine(`"bash"`)},
		"reading without end": {`cat /dev/zero >/dev/null &`, killedLine(`"cat"`)},
		"feeding a filter":    {`yes | cat >/dev/null & sleep 0.5`, killedLine(`"yes"`)},
		"making new pipes":    {`while :; do x=$(sleep 0.05 | cat); done 2>/dev/null &`, anyText},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg, _ := bashIn(t, c.script)
			began := time.Now()
			start(t, cfg).finish(0, c.stderr)
			if took := time.Since(began); took > 25*time.Second {
				t.Errorf("the job took %v", took)
			}
		})
	}
}

func TestLaunchersOwnInputMakesNoFilter(t *testing.T) {
	t.Parallel()
	cfg, _ := bashIn(t, `sleep 1000 <&0 &`)
	newLauncher(t, cfg).under(`echo | "$@"`).start().finish(0, "")
}

func TestWaitForFiltersCanBeCutShort(t *testing.T) {
	t.Parallel()
	cfg, _ := bashIn(t, `echo > >(exec sleep 1000)`)
	interrupted := start(t, cfg)
	cfg.Timeout = 2 * time.Second
	start(t, cfg).finish(124, "farside: the job has run past its timeout of 2s\n"+killedLine(`"sleep"`))
	interrupted.await("the notice", func() bool { return interrupted.stderr.String() != "" })
	interrupted.signal(syscall.SIGTERM)
	interrupted.finish(143, waitingForSleep)
}
