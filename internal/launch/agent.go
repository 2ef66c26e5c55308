package launch

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/linkage"
	"github.com/farside/farside/internal/launch/hub"
)

// An agent is the front of a node that ssh has started. Its standard input and output lead to the launcher.
// Its arguments are agentName and a folder that can hold programs.
const (
	agentName    = "farside-agent"
	agentIsReady = "farside-is-ready"
)

// An order is what the launcher tells an agent.
type order struct {
	Plan    plan
	Stamps  []stamp // by part; zero for a program that is not to be copied
	Dir     string
	OneFile bool // the job's stdout and stderr are
}

// An agency is the part of a plan that only an agent's keeper has.
type agency struct {
	Host       string // as the user has named it
	HubFD      int
	OnTerminal bool // the job's output ends up there
}

// A stamp tells whether a path means the same file on another host.
type stamp struct {
	Size, Changed int64
	Owner         uint32
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Uid}
}

func newOrder(p plan, terms hub.Terms, out *output) (o order, err error) {
	if err := p.makePathsAbsolute(); err != nil {
		return o, err
	}
	p.Hosts, p.Route, p.BuildDir, p.Terms, p.Agent.OnTerminal = nil, route{}, "", terms, out.stdout.isTerminal
	o = order{Plan: p, Stamps: make([]stamp, len(p.Parts)), OneFile: out.stdout == out.stderr}
	for i, part := range p.Parts {
		if info, err := os.Stat(part.Program.Path); err == nil && linkage.IsGo(part.Program.Path) {
			o.Stamps[i] = stampOf(info)
		}
	}
	o.Dir, err = os.Getwd()
	return o, err
}

func runAgent(scratch string) (status int, err error) {
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) // makes it an error of write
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

// enterDir stays in the login's folder if the host lacks the launcher's, unless the user has named that.
func (o *order) enterDir() error {
	err := os.Chdir(o.Dir)
	if err == nil {
		return os.Setenv("PWD", o.Dir)
	}
	if o.Plan.Dir != "" {
		return failf(StatusUsage, "cannot work in %q: %w", o.Dir, errors.Unwrap(err))
	}
	return nil
}

// obtainPrograms asks for the Go programs that this host lacks. Any other may need files that only its user knows of.
func (o *order) obtainPrograms(from io.Reader, to io.Writer) error {
	wanted := []int{}
	for i := range o.Plan.Parts {
		prog := &o.Plan.Parts[i].Program
		info, err := os.Stat(prog.Path)
		if o.Stamps[i] != (stamp{}) && (err != nil || stampOf(info) != o.Stamps[i] || unix.Access(prog.Path, unix.X_OK) != nil) {
			wanted = append(wanted, i)
		} else if err != nil {
			path, lookErr := exec.LookPath(prog.Name)
			if lookErr != nil || strings.Contains(prog.Name, "/") {
				return failf(StatusNotFound, "cannot run %q: only Go programs are copied, and %s is missing", prog.Name, prog.Path)
			}
			prog.Path = path
		}
	}
	if err := gob.NewEncoder(to).Encode(wanted); err != nil {
		return err
	}
	for _, i := range wanted {
		prog := &o.Plan.Parts[i].Program
		prog.Path = filepath.Join(o.Plan.BuildDir, strconv.Itoa(i), filepath.Base(prog.Path))
		if err := receiveProgram(prog.Path, from, o.Stamps[i].Size); err != nil {
			return fmt.Errorf("cannot copy %q: %w", prog.Name, err)
		}
	}
	return nil
}

func receiveProgram(path string, from io.Reader, size int64) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, from, size)
	return errors.Join(err, file.Close())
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
				link.Leave(hub.Interrupt(sig))
				return signalStatus(sig)
			}
		case <-k.inbox.frontGone:
			return StatusFailure
		}
	}
}
