package launch

import (
	"cmp"
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/goruntime"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/launch/bar"
	"github.com/farside/farside/internal/launch/hub"
	"github.com/farside/farside/internal/launch/placement"
)

// keeperName is the keeper's argv[0]. Its one argument is the descriptor of
// the pipe from the front.
const keeperName = "farside-keeper"

// Any binary that can call Run can thus be its own keeper and agent.
func init() {
	if len(os.Args) == 2 && os.Args[0] == keeperName {
		os.Exit(runKeeper(os.Args[1]))
	}
	if len(os.Args) == 3 && os.Args[1] == agentName {
		status, err := runAgent(os.Args[2])
		if err != nil {
			status = complain(os.Stderr, err)
		}
		os.Exit(status)
	}
}

// An inbox holds what reaches the keeper from outside the job.
type inbox struct {
	requests  chan syscall.Signal // signals that the front received
	direct    chan os.Signal      // interrupts that the job's process group received
	frontGone chan struct{}
}

func (in *inbox) isFrontGone() bool {
	select {
	case <-in.frontGone:
		return true
	default:
		return false
	}
}

func runKeeper(ordersFD string) int {
	// Children are started from this thread: they inherit its CPU affinity, and
	// their parent-death signal follows it.
	runtime.LockOSThread()
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) // makes it an error of write
	// Shells ignore these within $(...). The front lends the terminal only to a
	// job that they have stopped.
	goruntime.SwapAction(unix.SIGTTIN, &goruntime.DefaultAction)
	goruntime.SwapAction(unix.SIGTTOU, &goruntime.DefaultAction)

	p, in, err := receivePlan(ordersFD)
	if err == nil {
		err = secureThreads(p.PEs, 0)
	}
	if err == nil {
		err = adoptOrphans(true)
	}
	if err != nil {
		return complain(os.Stderr, err)
	}
	tty := openTerminal()
	defer tty.pass(unix.Getpgrp(), p.FrontGroup)
	defer func() {
		sweep()
		_ = os.RemoveAll(p.BuildDir)
	}()

	if status := p.buildParts(in); status != 0 {
		return status
	}
	switch k := (&keeper{plan: p, inbox: in, terminal: tty, terms: p.Terms, deadline: time.Now().Add(p.TimeLeft)}); {
	case p.Agent.Host != "":
		return k.runForAgent()
	case p.Join.Address != "":
		return k.runJoined()
	case p.Route.Launcher == SSH:
		_ = os.Unsetenv(secretVariable) // no PE needs it
		return k.repeat(k.runOverSSH)
	default:
		return k.repeat(k.runAlone)
	}
}

// A keeper is what lasts through all runs of a job.
type keeper struct {
	plan     plan
	inbox    *inbox
	terminal terminal
	input    input
	terms    hub.Terms
	deadline time.Time // of all runs together, if the terms have a timeout
}

func (k *keeper) termsNow() hub.Terms { return k.terms.Until(k.deadline) }

func (k *keeper) runAlone() hub.Outcome {
	return k.supervise(nil, hub.Start{HostOf: make([]int32, k.plan.PEs), Cores: sys.Cores(), Terms: k.termsNow()})
}

// supervise runs this host's PEs. The link is nil if there is no other host.
func (k *keeper) supervise(link *hub.Link, start hub.Start) hub.Outcome {
	k.terms, k.deadline = start.Terms, time.Now().Add(start.TimeLeft)
	s := &supervisor{keeper: k, uplink: uplink{link: link}}
	defer s.close()
	err := s.prepare(start)
	if err == nil {
		return s.run()
	}
	failure := hub.Failed(statusOf(err), "%v", err)
	if link != nil {
		link.Leave(hub.Failure(failure))
	}
	k.say(failure.Report(hub.Terms{}))
	return failure
}

// say prints the launcher's lines while no PE runs.
func (k *keeper) say(text string) {
	if k.speaks() {
		_, _ = os.Stderr.WriteString(text)
	}
}

// speaks is false if another process tells the user, or the shell has seen the launcher die and moved on.
func (k *keeper) speaks() bool { return k.plan.Agent.Host == "" && !k.inbox.isFrontGone() }

func (k *keeper) hello() hub.Hello {
	host, _ := os.Hostname() // only for messages
	machine, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	here, _ := placement.ThisHost()
	h := hub.Hello{
		Node: k.plan.Join.Node, Nodes: k.plan.Join.Nodes, Host: cmp.Or(k.plan.Agent.Host, host), Slots: k.plan.PEs,
		Cores: sys.Cores(), CPUs: len(here.CPUs), CPUSet: fmt.Sprint(string(machine), here.CPUs),
		IsCyclic: k.plan.Placement.Mapping.IsCyclic(), Trace: k.plan.Trace, Profile: k.plan.Profile, Terms: k.termsNow(),
		Terminal: k.plan.Screen.name(string(machine)),
	}
	if len(machine) == 0 || h.CPUs == 0 { // then it is taken to share them with no other
		h.CPUSet = strconv.Itoa(h.Node)
	}
	return h
}

func receivePlan(ordersFD string) (plan, *inbox, error) {
	fd, err := strconv.Atoi(ordersFD)
	if err != nil {
		return plan{}, nil, fmt.Errorf("the keeper's argument: %w", err)
	}
	unix.CloseOnExec(fd)
	in := &inbox{requests: make(chan syscall.Signal, 16), direct: notifyInterrupts(), frontGone: make(chan struct{})}
	orders := gob.NewDecoder(os.NewFile(uintptr(fd), "orders"))
	var p plan
	if err := orders.Decode(&p); err != nil {
		return plan{}, nil, fmt.Errorf("the launcher ended before the job began: %w", err)
	}
	if p.Screen.Mark != bar.NoMark {
		unix.CloseOnExec(int(p.Screen.Mark))
	}
	go func() {
		defer close(in.frontGone)
		var sig syscall.Signal
		for orders.Decode(&sig) == nil {
			in.requests <- sig
		}
	}()
	return p, in, nil
}
