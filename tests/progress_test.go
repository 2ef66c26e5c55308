package tests

import (
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

const (
	// The file named in holds 4 MB, and takes each PE some seconds at the least.
	inputLines = 40_000
	allRead    = `40000 lines`
	wholeBar   = `reading +\d+% \[=*>?-*\]  [\d.]+ [kKM]B / 4\.0 MB  \w+ left`

	// localSSH runs the command on this host.
	localSSH = "#!/bin/sh\nwhile [ $# -gt 1 ]; do shift; done; exec sh -c \"$1\"\n"
)

// readerScript returns a shell in a new folder with the file named in. The script has the commands farside and reader.
func readerScript(t *testing.T, script string) *exec.Cmd {
	shell := exec.Command("sh", "-c", script)
	shell.Dir = t.TempDir()
	shell.Env = append(os.Environ(), "PATH="+shell.Dir+":"+os.Getenv("PATH"), "FARSIDE_SECRET=0123456789abcdef")
	testjob.WriteFile(shell.Dir+"/in", strings.Repeat(strings.Repeat("x", 99)+"\n", inputLines))
	must.Do(os.Symlink(testjob.Build(t, "./testdata/reader"), shell.Dir+"/reader"))
	must.Do(os.Symlink(testjob.Launcher(t), shell.Dir+"/farside"))
	must.Do(os.WriteFile(shell.Dir+"/ssh", []byte(localSSH), 0o755))
	return shell
}

// hurry has the readers finish.
func hurry(shell *exec.Cmd) { testjob.WriteFile(shell.Dir+"/go", "") }

func joinLine(t *testing.T) string {
	return "farside run --join " + newJoinedJob(t).address + " --nodes 2 -n 2 --node"
}

func TestBarCoversTheJobAndKeepsOutOfItsOutput(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"one host":           "farside run -n 3 reader -chatter in",
		"virtual hosts":      "farside run -n 4 --virtual-hosts 2 --chaos reader -chatter in",
		"ssh":                "farside run --launcher ssh --hosts a:2,b reader -chatter in",
		"ssh to one host":    "farside run --launcher ssh --hosts a:2 reader -chatter in",
		"one PE":             "farside run -n 1 reader -chatter in",
		"into a pipeline":    "farside run -n 3 reader -chatter in | cat",
		"node 1 of a join":   fmt.Sprintf("%s 0 reader -chatter in >log 2>&1 & %[1]s 1 reader -chatter in; wait; grep lines log", joinLine(t)),
		"two nodes together": fmt.Sprintf("%s 0 reader in & %[1]s 1 reader -chatter in; wait", joinLine(t)),
	} {
		testjob.Parallel(t, name, func(t *testing.T) {
			shell := readerScript(t, script)
			term := startOnTerminal(t, shell, 80, 500)
			before := strings.Count(term.await(wholeBar), "says")
			term.await(fmt.Sprintf(`(PE \d says \d+\n){%d,}\n*%s`, before+2, wholeBar))
			hurry(shell)
			text := term.wantAtEnd(`(PE \d says \d+\n)+` + allRead + `(\nPE \d says \d+)*`)
			if got, want := strings.Count(text, "says"), strings.Count(term.received(), "says"); got != want {
				t.Errorf("%d of %d lines are on the screen:\n%s", got, want, text)
			}
		})
	}
}

func TestBarLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	const resumes = `set -m; %s; echo; echo stopped; seq 9; read word; %s >/dev/null; wait`
	for _, pes := range []string{"-n 1", "-n 3", "--launcher ssh --hosts a,b"} {
		run := "farside run " + pes + " reader"
		for name, c := range map[string]struct {
			script string
			act    func(*terminal, *exec.Cmd)
			want   string
		}{
			"failure":   {run + " -fail in", func(_ *terminal, shell *exec.Cmd) { hurry(shell) }, `shmem: PE 0: the input is bad`},
			"interrupt": {"trap : INT; " + run + " in", func(term *terminal, _ *exec.Cmd) { term.press("\x03") }, `(\^C)?`},
			"stop, and go on in the background": {fmt.Sprintf(resumes, run+" in", "bg"), func(term *terminal, shell *exec.Cmd) {
				term.press("\x1a")
				term.await(`6\n7\n8\n9`)
				hurry(shell)
				term.press("\n")
			}, `7\n8\n9\n\n` + allRead},
		} {
			testjob.Parallel(t, name+" "+pes, func(t *testing.T) {
				shell := readerScript(t, "seq 20; "+c.script+"; printf end")
				term := startOnTerminal(t, shell, 80, 6)
				term.await(wholeBar)
				c.act(term, shell)
				term.wantAtEnd(`(\d+\n)*` + c.want + `\n?end`)
				_, _ = term.Write([]byte(strings.Repeat("\r\nrow", 6)))
				term.wantAtEnd(`(row\n){5}row`) // all rows scroll again
			})
		}
	}
}

func TestBarForms(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script  string
		columns int
		bar     string
	}{
		"narrow":      {"farside run -n 2 reader in", 24, ` +\d+%  \w+ left`},
		"very narrow": {"farside run -n 2 reader in", 11, ` +\d+%`},
		"pipe":        {"cat in | farside run -n 2 reader /dev/stdin", 80, `reading  [\d.]+ [kKM]B  [\d.]+ [kKM]B/s`},
		"log":         {"farside run -n 2 reader in >log; cat -v log", 80, wholeBar},
	} {
		testjob.Parallel(t, name, func(t *testing.T) {
			shell := readerScript(t, c.script)
			term := startOnTerminal(t, shell, c.columns, 9)
			term.await(c.bar)
			hurry(shell)
			term.wantAtEnd(allRead)
		})
	}
	testjob.Parallel(t, "compressed", func(t *testing.T) {
		shell := readerScript(t, "farside run -n 2 reader in.gz")
		file := must.Get(os.Create(shell.Dir + "/in.gz"))
		packer := gzip.NewWriter(file)
		for range inputLines {
			fmt.Fprintf(packer, "%099d\n", rand.Uint64())
		}
		must.Do(packer.Close())
		size := must.Get(file.Stat()).Size()
		must.Do(file.Close())
		term := startOnTerminal(t, shell, 80, 9)
		term.await(fmt.Sprintf(`reading .* / %.1f [kK]B.*`, float64(size)/1000))
		hurry(shell)
		term.wantAtEnd(allRead)
	})
}

func TestBarSilencesTheExamplesMeter(t *testing.T) {
	t.Parallel()
	shell := readerScript(t, "farside run -n 2 reader -meter in")
	term := startOnTerminal(t, shell, 80, 9)
	next := func(shown string) string { // two frames of the bar lie further apart than two of the meter
		for strings.Count(strings.TrimPrefix(term.received(), shown), "reading") < 2 {
			term.await(wholeBar)
			time.Sleep(20 * time.Millisecond)
		}
		return term.received()
	}
	before := next("")
	if since := strings.TrimPrefix(next(before), before); strings.Contains(since, "line") {
		t.Errorf("both draw: %q", since)
	}
	hurry(shell)
	term.wantAtEnd(allRead)
}

var control = regexp.MustCompile(`\x1b|\r[^\n]`)

func TestNoBar(t *testing.T) {
	t.Parallel()
	const slowly = "(sleep 3; touch go) & "
	for name, c := range map[string]struct{ script, want string }{
		"short read":      {"head -n 9 in >few; farside run -n 2 reader few", "9 lines"},
		"background":      {slowly + "set -m; farside run -n 2 reader in & wait", allRead},
		"log":             {slowly + "farside run -n 2 reader in 2>log; cat log", allRead},
		"pipe":            {slowly + "farside run -n 2 reader in 2>&1 | cat", allRead},
		"dumb terminal":   {slowly + "TERM=dumb farside run -n 2 reader in", allRead},
		"pager":           {slowly + "stty -icanon; farside run -n 2 reader in | cat", allRead},
		"unfinished line": {slowly + "farside run -n 2 reader -prompt in", `wait\.\.\. ` + allRead},
		"keyboard":        {"farside run -n 2 --timeout 3s reader /dev/stdin", `farside: .* timeout of 3s\n.*\n.*`},
		"no launcher":     {slowly + "reader in", allRead},
	} {
		testjob.Parallel(t, name, func(t *testing.T) {
			term := startOnTerminal(t, readerScript(t, c.script), 80, 9)
			term.wantAtEnd(c.want)
			if control.MatchString(term.received()) {
				t.Errorf("the terminal got %q", term.received())
			}
		})
	}
}

func TestHangReportNamesTheFile(t *testing.T) {
	t.Parallel()
	const (
		onFIFO   = "  PE 0: waiting in dist.Lines (main.go:N) for data from \"fifo\"\n"
		forPE0   = "waiting in dist.Lines (main.go:N) for PE 0 to arrive\n"
		timedOut = "farside: the job has run past its timeout of 3s\n"
		silent   = "mkfifo fifo; (sleep 14; echo a >fifo) & "
	)
	for name, c := range map[string]struct{ script, want string }{
		"in the function": {"farside run -n 3 --launcher ssh --hosts a,b:2 --timeout 3s reader -pause 1h in",
			timedOut + "  PEs 0-2: working in dist.Lines (main.go:N) on data from \"in\"\n"},
		"opening a FIFO": {"mkfifo fifo; farside run -n 3 --virtual-hosts 2 --timeout 3s reader fifo", timedOut + onFIFO + "  PEs 1-2: " + forPE0},
		"unasked":        {silent + "farside run -n 2 reader fifo", stuckHeading + onFIFO + "  PE 1: " + forPE0},
		"unasked on ssh": {silent + "farside run --launcher ssh --hosts a,b reader fifo", stuckHeading + onFIFO + "  PE 1: " + forPE0},
		"no launcher":    {silent + "reader fifo", stuckHeading + onFIFO},
		"a slow pipe":    {"for i in $(seq 7); do echo a; sleep 2; done | farside run -n 2 reader /dev/stdin", ""},
		"a slow line":    {"echo a | farside run -n 2 reader -pause 14s /dev/stdin", ""},
	} {
		job := testjob.Start(t, readerScript(t, c.script))
		defer t.Run(name, func(t *testing.T) {
			if r := job.Wait(); lineNumber.ReplaceAllString(r.Stderr, ".go:N") != c.want {
				t.Errorf("want\n%sgot %v", c.want, r)
			}
		})
	}
}
