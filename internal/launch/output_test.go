package launch_test

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestLinesNeverMix(t *testing.T) {
	t.Parallel()
	for seed := range 12 {
		n := rapid.IntRange(1, 7).Example(seed)
		cfg := role(n, "lines", strconv.Itoa(seed))
		cfg.Tag = seed%2 == 0
		l := newLauncher(t, cfg)
		if seed%3 != 0 {
			l.Stderr = l.Stdout
		}
		l.start().finish(0, anyText)
		lines := strings.Split(l.stdout.String()+"\n"+l.stderr.String(), "\n")
		count := 0
		for rank := range n {
			want, prefix := seededLines(seed, rank), ""
			if cfg.Tag {
				prefix = fmt.Sprintf("[%d] ", rank)
			}
			var got []string
			for _, line := range lines {
				if text, ok := strings.CutPrefix(line, prefix); ok && strings.HasPrefix(text, want[0][:1]) {
					got = append(got, text)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("seed %d: PE %d of %d: its lines are damaged", seed, rank, n)
			}
			count += len(want)
		}
		if extra := len(lines) - count; extra < 0 || extra > 1 { // one of the two files may be empty
			t.Errorf("seed %d: got %d lines, want %d", seed, len(lines), count)
		}
	}
}

func TestUnfinishedLongLineBlocksNobody(t *testing.T) {
	t.Parallel()
	want := strings.Repeat("x", 1<<20) + "y\n" + strings.Repeat("short\n", 200_000)
	expect(t, start(t, role(2, "long-line")).finish(0, ""), want)
}

func TestOneWriterIsUnchanged(t *testing.T) {
	t.Parallel()
	for _, n := range []int{1, 3} {
		expect(t, start(t, role(n, "binary")).finish(0, ""), string(seededBytes()))
	}
}

func TestOneFileKeepsOrder(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(1, `for i in 1 2 3; do echo out$i; echo err$i >&2; done`))
	l.Stderr = l.Stdout
	expect(t, l.start().finish(0, ""), "out1\nerr1\nout2\nerr2\nout3\nerr3\n")
}

func TestStdinGoesToPEZero(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(3, `echo "$FARSIDE_PE/$FARSIDE_NPES:$(cat)"`))
	l.Stdin = strings.NewReader("input")
	expect(t, strings.Join(testjob.SortedLines(l.start().finish(0, "")), " "), "0/3:input 1/3: 2/3:")
}

func TestSlowReaderLosesNothing(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(4, `yes | head -c 60000; echo >&2; [ $FARSIDE_PE = 0 ] && read go && exit 3; exec sleep 1000`))
	input, err := l.StdinPipe()
	must.Do(err)
	stdout := l.startWithPipe()
	l.await("the PEs to write", func() bool { return l.stderr.String() == "\n\n\n\n" })
	_, err = io.WriteString(input, "\n")
	must.Do(err)
	l.await("the PEs to go", func() bool { return len(l.mark.Processes()) == 2 })
	got, err := io.ReadAll(stdout)
	must.Do(err)
	expect(t, string(got), strings.Repeat("y\n", 4*30000))
	l.finish(3, "\n\n\n\nfarside: PE 0 exited with status 3\n")
}

func TestReaderLeaves(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(3, "exec yes"))
	stdout := l.startWithPipe()
	_, err := stdout.Read(make([]byte, 1))
	must.Do(err)
	must.Do(stdout.Close())
	l.finish(128+int(syscall.SIGPIPE), "")
}

func TestStalledReaderDoesNotOutlastInterrupt(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(1, "head -c 100000 /dev/zero; echo >&2; exec sleep 1000"))
	l.startWithPipe()
	l.await("the PE to write", func() bool { return l.stderr.String() != "" })
	l.signal(syscall.SIGTERM)
	l.finish(128+int(syscall.SIGTERM), "\n")
}

func TestFullDiskFailsTheJob(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(2, "echo lost")).under(`exec "$@" >/dev/full`)
	l.start().finish(1, "farside: cannot pass on the job's output: write /dev/stdout: no space left on device\n")
}

func TestPipeHeldOutsideTheJob(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(1, `echo $$; read go; printf last`))
	input, err := l.StdinPipe()
	must.Do(err)
	l.start().awaitOutput("\n", 1)
	pid := strings.TrimSpace(l.stdout.String())
	held, err := os.OpenFile("/proc/"+pid+"/fd/1", os.O_WRONLY, 0)
	must.Do(err)
	must.Do(input.Close())
	expect(t, l.finish(0, ""), pid+"\nlast")
	must.Do(held.Close())
}
