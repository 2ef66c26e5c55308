package launch_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

// standInSSH runs the command here. On the host bare, stat does not find Farside.
const standInSSH = `#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
case $1 in
bare) PATH=${0%/*}/bare:$PATH ;;
mute) exec sleep 1000 ;;
brief) (sleep 0.5; kill -KILL $$) >/dev/null 2>&1 & ;;
flaky) mkdir ${0%/*}/1 2>/dev/null || ! mkdir ${0%/*}/2 2>/dev/null || exit 255 ;;
esac
eval "exec $2"
`

// overSSH returns a launcher for hosts that are all this one.
func overSSH(t *testing.T, hosts string, cfg launch.Config) *launcher {
	t.Helper()
	folder := writeFiles(t, map[string]string{"ssh": standInSSH, "bare/stat": "#!/bin/sh\n[ $1 = -Lc ] || PATH=${PATH#*:} exec stat \"$@\"\n"})
	must.Do(os.Chmod(folder+"/ssh", 0o755))
	must.Do(os.Chmod(folder+"/bare/stat", 0o755))
	must.Do(cfg.Hosts.Set(hosts))
	cfg.Launcher = launch.SSH
	l := newLauncher(t, cfg)
	l.Env = append(l.Env, "PATH="+folder+":"+os.Getenv("PATH"))
	return l
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	must.Do(listener.Close())
	// No outgoing connection takes a port at another address than the first.
	return fmt.Sprintf("127.0.%d.2:%d", os.Getpid()%256, listener.Addr().(*net.TCPAddr).Port)
}

func node(t *testing.T, address string, number, nodes int, cfg launch.Config) *launcher {
	t.Helper()
	cfg.Join = launch.Join{Address: address, Nodes: nodes, Node: number}
	l := newLauncher(t, cfg)
	l.Env = append(l.Env, "FARSIDE_SECRET=0123456789abcdef")
	return l
}

// join starts three nodes, node 0 last.
func join(t *testing.T, cfg launch.Config) []*launcher {
	t.Helper()
	address, nodes := freeAddress(t), make([]*launcher, 3)
	for i := range slices.Backward(nodes) {
		nodes[i] = node(t, address, i, len(nodes), cfg).start()
	}
	return nodes
}

func (l *launcher) wantStderr(pattern string) {
	l.t.Helper()
	if !regexp.MustCompile(`\A` + pattern + `\z`).MatchString(l.stderr.String()) {
		l.t.Errorf("stderr is %q, want `%s`", &l.stderr, pattern)
	}
}

func TestRanksFollowTheNodes(t *testing.T) {
	t.Parallel()
	const show = `echo $FARSIDE_PE/$FARSIDE_NPES${FARSIDE_SECRET-}`
	address := freeAddress(t)
	nodes := []*launcher{node(t, address, 2, 3, script(1, show)), node(t, address, 0, 3, script(2, show)), node(t, address, 1, 3, script(3, show))}
	for _, l := range nodes {
		l.start()
	}
	for i, want := range []string{"5/6", "0/6 1/6", "2/6 3/6 4/6"} {
		expect(t, strings.Join(testjob.SortedLines(nodes[i].finish(0, "")), " "), want)
	}
}

func TestEveryNodeExitsWithTheJobsStatus(t *testing.T) {
	t.Parallel()
	for _, l := range join(t, script(2, `[ $FARSIDE_PE = 3 ] && exit 7; exec sleep 1000`)) {
		l.finish(7, anyText)
		l.wantStderr(`farside: PE 3 exited with status 7 \(on \S+\)\n`)
	}
}

func TestConflictingNodesAreNamed(t *testing.T) {
	t.Parallel()
	for pattern, numbers := range map[string][][2]int{
		`node 1 has joined twice, from \S+ and from \S+; .*`:                  {{1, 3}, {1, 3}, {0, 3}},
		`node 0 has joined twice.*`:                                           {{0, 2}, {0, 2}},
		`node \d \(\S+\) was given --nodes 3, but node 0 was given --nodes 2`: {{0, 2}, {1, 3}, {2, 3}},
	} {
		address := freeAddress(t)
		var nodes []*launcher
		for _, n := range numbers {
			nodes = append(nodes, node(t, address, n[0], n[1], script(1, "echo ran")).start())
		}
		for _, l := range nodes {
			expect(t, l.finish(1, anyText), "")
			l.wantStderr("farside: " + pattern + "\n")
		}
	}
}

func TestStrayNodesDoNotDisturbARunningJob(t *testing.T) {
	t.Parallel()
	address := freeAddress(t)
	first := node(t, address, 0, 2, role(1, "count-alone")).start()
	stranger := node(t, address, 1, 2, script(1, "echo ran"))
	stranger.Env = append(stranger.Env, "FARSIDE_SECRET=another secret than theirs")
	stranger.start().finish(1, "farside: node 0 at "+address+" has another FARSIDE_SECRET\n")

	second := node(t, address, 1, 2, role(1, "count-alone")).start()
	first.awaitOutput("ready", 1)
	second.awaitOutput("ready", 1)
	twin := node(t, address, 1, 2, script(1, "echo ran")).start()
	expect(t, twin.finish(1, anyText), "")
	twin.wantStderr(`farside: node 1 has joined twice.*\n`)
	second.signal(syscall.SIGTERM)
	first.finish(0, "")
	second.finish(0, "")
}

func TestTimeoutNamesWhoHasNotJoined(t *testing.T) {
	t.Parallel()
	cfg := script(1, "true")
	cfg.Timeout = 500 * time.Millisecond
	const prefix = "farside: the job has run past its timeout of 500ms, and still waits for "
	address := freeAddress(t)
	node(t, address, 0, 4, cfg).start().finish(124, prefix+"nodes 1-3 of 4 to join\n")
	node(t, address, 1, 4, cfg).start().finish(124, prefix+"node 0 at "+address+": connection refused\n")
	cfg.PEs = 0
	overSSH(t, "mute", cfg).start().finish(124, prefix+"the login to mute\n")
}

func TestTimeoutOutlastsAStoppedNode(t *testing.T) {
	t.Parallel()
	cfg := script(1, `[ $FARSIDE_PE = 2 ] && kill -STOP $PPID; exec sleep 1000`)
	cfg.Timeout = time.Second
	nodes := join(t, cfg)
	for _, l := range nodes[:2] {
		l.finish(124, anyText)
		l.wantStderr(`farside: the job has run past its timeout of 1s\n  PEs 0-1: .*\n  PE 2: on a node that does not answer\n`)
	}
}

func TestInterruptReachesEachPEOfEveryNodeOnce(t *testing.T) {
	t.Parallel()
	for _, signalled := range [][]int{{1}, {0, 1, 2}} {
		nodes := join(t, role(2, "count-alone"))
		for _, l := range nodes {
			l.awaitOutput("ready", 2)
		}
		for _, i := range signalled {
			nodes[i].signal(syscall.SIGTERM)
		}
		for _, l := range nodes {
			expect(t, l.finish(0, ""), "ready\nready\nterminated, 0 more\nterminated, 0 more\n")
		}
	}
	l := overSSH(t, "localhost,a:2,bare", role(0, "count-alone")).start()
	l.awaitOutput("ready", 4)
	l.signalGroup(syscall.SIGINT)
	expect(t, l.finish(0, ""), strings.Repeat("ready\n", 4)+strings.Repeat("interrupt, 0 more\n", 4))
}

const deaf = `trap "echo caught" INT; trap "echo usr1" USR1; echo ready; while :; do sleep 0.05; done 2>/dev/null`

func TestOtherSignalsSpanHosts(t *testing.T) {
	t.Parallel()
	for _, nodes := range [][]*launcher{join(t, script(1, deaf)), {overSSH(t, "a,b,c", script(0, deaf)).start()}} {
		last, each := nodes[len(nodes)-1], 3/len(nodes)
		for _, step := range []struct {
			sig  syscall.Signal
			text string
		}{{0, "ready"}, {syscall.SIGUSR1, "usr1"}, {syscall.SIGINT, "caught"}} {
			last.signal(step.sig)
			for _, l := range nodes {
				l.awaitOutput(step.text, each)
			}
		}
		last.signal(syscall.SIGQUIT)
		last.await("the report", func() bool { return strings.Contains(last.stderr.String(), "PEs 0-2: ") })
		last.signal(syscall.SIGINT)
		for _, l := range nodes {
			l.finish(130, anyText)
		}
	}
}

func TestKilledNodeEndsTheJob(t *testing.T) {
	t.Parallel()
	for _, victim := range []int{0, 2} {
		nodes := join(t, script(2, "echo ready; exec sleep 1000"))
		for _, l := range nodes {
			l.awaitOutput("ready", 2)
		}
		nodes[victim].signal(syscall.SIGKILL)
		nodes[victim].finish(-1, "")
		for _, l := range slices.Delete(nodes, victim, victim+1) {
			l.finish(1, anyText)
			l.wantStderr(fmt.Sprintf(`farside: lost node %d\b.*: its connection has ended\n`, victim))
		}
	}
}

func TestHostThatIsLostBeforeTheStartEndsTheJob(t *testing.T) {
	t.Parallel()
	l := overSSH(t, "brief,mute", script(0, "true")).start()
	l.finish(1, anyText)
	l.wantStderr(`farside: .*brief.*\n`)
}

func TestEachNodesOptionsCount(t *testing.T) {
	t.Parallel()
	address, folder := freeAddress(t), t.TempDir()
	first, second := script(2, "echo $FARSIDE_PE"), script(2, "true")
	second.Trace = folder + "/second.json"
	must.Do(second.Placement.Mapping.Set("node"))
	l := node(t, address, 0, 2, first).start()
	node(t, address, 1, 2, second).start().finish(0, "")
	expect(t, strings.Join(testjob.SortedLines(l.finish(0, "")), " "), "0 2")
	must.Get(os.Stat(second.Trace))
}

func TestKilledSSHLauncherLeavesNothing(t *testing.T) {
	t.Parallel()
	l := overSSH(t, "localhost,a,bare", script(0, "setsid sleep 1000 & echo ready; exec sleep 1000")).start()
	l.awaitOutput("ready", 3)
	l.signalGroup(syscall.SIGKILL)
	l.finish(-1, "")
}

func TestLinesFromSeveralHostsStayWhole(t *testing.T) {
	t.Parallel()
	var want []string
	for rank := range 4 {
		want = append(want, seededLines(5, rank)...)
	}
	l := overSSH(t, "a:2,b,c", role(0, "lines", "5", "alone")).under(`"$@" 2>&1`).start()
	if got := testjob.SortedLines(l.finish(0, "")); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %d lines that differ from the %d written", len(got), len(want))
	}
}

func TestBytesPassThroughSSHUnchanged(t *testing.T) {
	t.Parallel()
	l := overSSH(t, "a,b", script(0, "cat"))
	l.Stdin = bytes.NewReader(seededBytes())
	expect(t, l.start().finish(0, ""), string(seededBytes()))

	l = overSSH(t, "a,b", script(0, "yes"))
	reader := l.startWithPipe()
	must.Get(io.CopyN(io.Discard, reader, 1000))
	must.Do(reader.Close())
	l.finish(141, "")

	overSSH(t, "a,b", script(0, "echo text")).under(`"$@" >/dev/full`).start().
		finish(1, "farside: cannot pass on the job's output: write /dev/stdout: no space left on device\n")
}

func TestTerminalOverSSH(t *testing.T) {
	t.Parallel()
	cfg := role(0, "count-alone")
	cfg.Program, cfg.Args = "sh", append([]string{"-c", `[ $FARSIDE_PE = 0 ] && printf "name? " && read name && echo "hello $name"; exec "$0" "$@"`, cfg.Program}, cfg.Args...)
	l := overSSH(t, "a:2,b", cfg).under(`set -m; "$@"; echo "stopped by $?"; until [ "$word" = resume ]; do read word; done; fg`)
	press := l.startOnTerminal()
	l.awaitOutput("name? ", 1)
	press("Ada\n")
	l.awaitOutput("hello Ada", 1)
	l.awaitOutput("ready", 3)
	press(ctrlZ)
	l.awaitOutput("stopped by 148", 1)
	l.await("the front and the PEs to stop", func() bool { return l.countStopped() == 4 })
	press("resume\n")
	l.await("them to continue", func() bool { return l.countStopped() == 0 })
	press(ctrlC)
	l.awaitOutput("interrupt, 0 more", 3)
	l.finish(0, "")
}
