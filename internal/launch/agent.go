package launch

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/hub"
)

// An agent is the front of a node that ssh has started. Its standard input and output lead to the launcher.
// Its arguments are agentName and a folder that can hold programs.
const (
	agentName    = "farside-agent"
	agentIsReady = "farside-is-ready"
)

// An agency is the part of a plan that only an agent's keeper has.
type agency struct {
	Host       string // as the user has named it
	HubFD      int
	OnTerminal bool // the job's output ends up there
}

func runAgent(scratch string) (status int, err error) {
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)      // makes it an error of write
	_ = os.WriteFile("/proc/self/comm", []byte("farside"), 0) // a copy is run by its descriptor's number
	inherited, _ := numbersIn("/proc/self/fd")
	for _, fd := range inherited {
		unix.CloseOnExec(fd)
	}
	fmt.Printf("\n%s\n", agentIsReady)
	s, err := acceptStreams(os.Stdin, os.Stdout)
	if err != nil {
		return 0, err
	}
	var o order
	setup := bufio.NewReader(s.setup)
	if err := gob.NewDecoder(setup).Decode(&o); err != nil {
		return 0, err
	}
	p := &o.Plan
	p.FrontGroup = syscall.Getpgrp()
	if p.BuildDir, err = newBuildDir(scratch); err != nil {
		return 0, err
	}
	defer os.RemoveAll(p.BuildDir)
	if err := o.enterDir(); err != nil {
		return 0, err
	}
	if err := o.obtainPrograms(setup, s.setup); err != nil {
		return 0, err
	}
	if p.PEs == 0 {
		if p.PEs, err = slotsHere(p.Placement); err != nil {
			return 0, err
		}
	}
	return o.runNode(s)
}

// runNode is the front of a keeper whose standard streams and link lead to the launcher.
func (o *order) runNode(s streams) (status int, err error) {
	var ours, theirs [4]*os.File // the standard streams, and the link
	for i := range 3 {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			return 0, err
		}
	}
	ours[unix.Stdin], theirs[unix.Stdin] = theirs[unix.Stdin], ours[unix.Stdin]
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	ours[3], theirs[3] = os.NewFile(uintptr(pair[0]), "hub"), os.NewFile(uintptr(pair[1]), "hub")
	var sending sync.WaitGroup
	go copyAndClose(ours[unix.Stdin], s.stdin)
	go copyAndClose(ours[3], s.hub)
	sending.Go(func() { copyAndClose(s.stdout, ours[unix.Stdout]) })
	sending.Go(func() { copyAndClose(s.stderr, ours[unix.Stderr]) })
	sending.Go(func() { copyAndClose(s.hub, ours[3]) })

	stdio := [3]*os.File(theirs[:3])
	if o.OneFile {
		stdio[unix.Stderr] = stdio[unix.Stdout]
	}
	status, err = runFront(o.Plan, stdio, tether{theirs[3], s.ended})
	for _, file := range theirs {
		_ = file.Close()
	}
	select {
	case <-inBackground(sending.Wait):
	case <-s.ended:
	}
	return status, err
}

// A tether ties an agent's front to its launcher. It is zero in any other front.
type tether struct {
	hub   *os.File
	ended <-chan struct{}
}

// runForAgent runs a node once. The launcher tells the user how it went, and does the restarts.
func (k *keeper) runForAgent() int {
	unix.CloseOnExec(k.plan.Agent.HubFD)
	link := hub.NewLink(os.NewFile(uintptr(k.plan.Agent.HubFD), "hub"))
	link.Introduce(k.hello())
	for {
		select {
		case message := <-link.In:
			if start, ok := message.(hub.Start); ok {
				return k.supervise(link, start).Status
			}
			return StatusFailure
		case sig := <-k.inbox.requests:
			if isInterrupt(sig) {
				return signalStatus(sig)
			}
		case <-k.inbox.frontGone:
			return StatusFailure
		}
	}
}
