package launch_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

// handled is the report of a PE of the role "count" that was left in peace.
func handled(sig syscall.Signal) string { return fmt.Sprintf("%v, 0 more, disturbed: false", sig) }

func TestInterruptArrivesOnce(t *testing.T) {
	t.Parallel()
	for sig, send := range map[syscall.Signal]func(*launcher, syscall.Signal){
		syscall.SIGINT: (*launcher).signalGroup,
		syscall.SIGHUP: (*launcher).signal,
		syscall.SIGTERM: func(l *launcher, sig syscall.Signal) { // as timeout(1) does
			l.signal(sig)
			l.signalGroup(sig)
		},
	} {
		l := start(t, role(3, "count"))
		l.awaitOutput("ready", 1)
		send(l, sig)
		expect(t, l.finish(0, ""), "ready\n"+strings.Repeat(handled(sig)+"\n", 3))
	}
}

func TestUnhandledInterruptIsQuiet(t *testing.T) {
	t.Parallel()
	l := start(t, script(4, "echo ready; exec sleep 1000"))
	l.awaitOutput("ready", 1) // others may be yet to start
	l.signal(syscall.SIGTERM)
	l.finish(143, "")
}

func TestHandlerOutlivesSibling(t *testing.T) {
	t.Parallel()
	l := start(t, role(2, "count", "PE 1 dies"))
	l.awaitOutput("ready", 1)
	l.signal(syscall.SIGTERM)
	expect(t, l.finish(143, ""), "ready\n"+handled(syscall.SIGTERM)+"\n")
}

func TestHandlerOutlivesWrapper(t *testing.T) {
	t.Parallel()
	l := start(t, script(2, role(2).Program+" pe count; true"))
	l.awaitOutput("ready", 1)
	l.signal(syscall.SIGTERM)
	expect(t, l.finish(143, ""), "ready\n"+strings.Repeat(handled(syscall.SIGTERM)+"\n", 2))
}

func TestSecondInterruptKills(t *testing.T) {
	t.Parallel()
	l := start(t, role(2, "stubborn"))
	l.awaitOutput("ready", 1)
	l.signal(syscall.SIGTERM)
	l.awaitOutput("caught", 2)
	l.signal(syscall.SIGINT)
	l.finish(130, "")
}

func TestNohup(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(1, "echo ready; exec sleep 1000")).under(`trap "" HUP; exec "$@"`).start()
	l.awaitOutput("ready", 1)
	l.signal(syscall.SIGHUP)
	l.signal(syscall.SIGTERM)
	l.finish(143, "")
}

func TestUserSignalIsPassedOn(t *testing.T) {
	t.Parallel()
	l := start(t, script(2, `trap "echo got; exit 0" USR1; (trap "" USR1; echo ready; exec sleep 1000) & wait`))
	l.awaitOutput("ready", 2)
	l.signal(syscall.SIGUSR1)
	expect(t, l.finish(0, ""), "ready\nready\ngot\ngot\n")
}
