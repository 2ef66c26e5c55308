package launch

import (
	"cmp"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/hub"
)

const (
	// logoutTime is how long the agents get to clean up and leave.
	logoutTime = 3 * time.Second
	// At a restart, a host gets returnTime to come back, as from a reboot. Its login is tried again after each loginPause.
	returnTime, loginPause = 5 * time.Minute, 2 * time.Second
)

// A fleet is one run of a job over ssh. This keeper starts no PE: it has the hub, and a login on each host, where an agent is the front of a node.
type fleet struct {
	*keeper
	hub        *hub.Hub
	output     *output
	logins     []*login
	announcing sync.WaitGroup

	order      order
	stdin      io.Reader
	callers    chan hub.Caller
	retries    chan int // nodes
	retryUntil time.Time

	interrupt syscall.Signal // the first, or zero
	// An interrupt may come both through the front and to the keeper, and is then still the first.
	wasRequested, wasSignalled bool
	isAborted                  bool
}

func (k *keeper) runOverSSH() hub.Outcome {
	nodes := len(k.plan.Hosts)
	f := &fleet{keeper: k, output: newOutput(nodes, false, false, k.newBar()), callers: make(chan hub.Caller, nodes), retries: make(chan int, nodes)}
	f.output.relaysAll = true
	f.hub = hub.New(hub.Config{
		Nodes: nodes, PEs: k.plan.PEs, Mapping: k.plan.Placement.Mapping, Profile: k.plan.Profile, Trace: k.plan.Trace, TraceSize: k.plan.TraceSize,
		Callers: f.callers, Hosts: k.plan.Hosts.names(), Say: f.announce, Show: f.output.bar.Show,
	})
	defer f.output.close()
	defer f.logOut()
	stdin, err := k.input.open(k.terms.Restarts > 0)
	if err == nil {
		defer stdin.Close()
		err = f.logInToAll(cmp.Or(stdin, os.Stdin))
	}
	if err != nil {
		return hub.Outcome{Status: complain(os.Stderr, err)}
	}
	outcome := f.follow()
	if !outcome.HasRun {
		f.logOut()
	}
	isDrained := f.await(outcome, f.drain)
	for len(f.output.failures) > 0 && outcome.Status == 0 {
		outcome = outputFailure(<-f.output.failures)
	}
	k.input.forbidRestart(&outcome)
	if f.interrupt != 0 || !isDrained {
		outcome.Restart = 0
	}
	if report := outcome.Report(k.terms); isDrained && report != "" {
		f.await(outcome, func() { f.output.announce(report) })
	}
	return outcome
}

func (f *fleet) announce(text string) { f.announcing.Go(func() { f.output.announce(text) }) }

// Of the launcher's variables, those that describe this host or this login stay behind.
var ofThisLogin = regexp.MustCompile(`^(_|HOSTNAME|(OLD)?PWD|HOME|USER|LOGNAME|SHELL|SHLVL|MAIL|TMPDIR|DISPLAY|XAUTHORITY|(SSH|XDG|DBUS|PMIX|PMI)_\w*)=`)

func (f *fleet) logInToAll(stdin io.Reader) (err error) {
	if f.order, err = newOrder(f.plan, f.terms, f.output); err != nil {
		return err
	}
	f.order.Plan.Env = slices.Concat(slices.DeleteFunc(os.Environ(), ofThisLogin.MatchString), f.plan.Env)
	f.stdin = stdin
	if f.terms.Restarted > 0 {
		f.retryUntil = time.Now().Add(returnTime)
	}
	for node := 0; node < len(f.plan.Hosts) && err == nil; node++ {
		err = f.logIn(node)
	}
	return err
}

// logIn starts one node, which then calls the hub.
func (f *fleet) logIn(node int) error {
	host, order, stdin := f.plan.Hosts[node], f.order, f.stdin
	l, err := startLogin(host.Name, f.plan.Route, node, f.output)
	if err != nil {
		return err
	}
	f.logins = append(f.logins, l)
	order.Plan.Join, order.Plan.PEs, order.Plan.Agent.Host = Join{Nodes: len(f.plan.Hosts), Node: node}, host.Slots, host.Name
	if node > 0 {
		stdin = strings.NewReader("")
	}
	go func() {
		switch c, err := l.bringUp(order, f.deadline, stdin); {
		case err == nil:
			f.callers <- c
		case errors.Is(err, errNoLogin) && time.Now().Before(f.retryUntil):
			l.end()
			time.Sleep(loginPause)
			f.retries <- node
		default:
			f.hub.Tell(hub.Failure(hub.Failed(statusOf(err), "%v", err)))
		}
	}()
	return nil
}

// follow serves the hub until the job is over.
func (f *fleet) follow() hub.Outcome {
	outcomes := make(chan hub.Outcome, 1)
	go func() { outcomes <- f.hub.Run() }()
	if timeout := f.terms.Timeout; timeout > 0 { // it bounds the logins too
		defer time.AfterFunc(time.Until(f.deadline), func() { f.hub.Tell(hub.TimedOut(timeout)) }).Stop()
	}
	for frontGone := f.inbox.frontGone; ; {
		select {
		case outcome := <-outcomes:
			if !outcome.HasRun {
				outcome.PlanRestart(f.terms)
			}
			return outcome
		case sig := <-f.inbox.requests:
			f.pass(sig, &f.wasRequested)
		case sig := <-f.inbox.direct:
			f.pass(sig.(syscall.Signal), &f.wasSignalled)
		case node := <-f.retries:
			if err := f.logIn(node); err != nil {
				f.hub.Tell(hub.Failure(hub.Failed(StatusFailure, "%v", err)))
			}
		case err := <-f.output.failures:
			if errors.Is(err, unix.EPIPE) && f.interrupt == 0 {
				f.hub.Tell(hub.Abort(unix.SIGPIPE))
			} else if f.interrupt == 0 { // or else that may have ended the reader too
				f.hub.Tell(hub.Failure(outputFailure(err)))
			}
		case <-frontGone:
			frontGone = nil
			f.abort(unix.SIGKILL)
			f.logOut()
		}
	}
}

func outputFailure(err error) hub.Outcome {
	if errors.Is(err, unix.EPIPE) {
		return hub.Outcome{Status: signalStatus(unix.SIGPIPE)}
	}
	return hub.Failed(StatusFailure, cannotPassOutput, err)
}

func (f *fleet) pass(sig syscall.Signal, cameThisWay *bool) {
	switch {
	case !isInterrupt(sig):
		f.hub.Tell(hub.Signal(sig))
	case *cameThisWay:
		f.abort(sig)
	default:
		f.interrupt, *cameThisWay = sig, true
		f.hub.Tell(hub.Signal(unix.SIGCONT)) // a stopped process cannot act on it
		f.hub.Tell(hub.Interrupt(sig))
	}
}

func (f *fleet) abort(sig syscall.Signal) {
	f.isAborted = true
	f.hub.Tell(hub.Abort(sig))
}

// drain writes all that the nodes have written.
func (f *fleet) drain() {
	f.output.bar.Close()
	for _, l := range f.logins {
		l.relaying.Wait()
	}
	f.announcing.Wait()
	f.output.drain()
}

// await runs write, and reports whether it finished. It waits for as long as the reader takes, unless the user wants the job gone.
func (f *fleet) await(outcome hub.Outcome, write func()) bool {
	done := inBackground(write)
	for !f.isAborted {
		var stalled <-chan time.Time
		if f.interrupt != 0 || outcome.IsFinal {
			stalled = time.After(stalledOutput)
		}
		written := f.output.written.Load()
		select {
		case <-done:
			return true
		case sig := <-f.inbox.requests:
			f.pass(sig, &f.wasRequested)
		case sig := <-f.inbox.direct:
			f.pass(sig.(syscall.Signal), &f.wasSignalled)
		case <-f.inbox.frontGone:
			f.isAborted = true
		case <-stalled:
			if f.output.written.Load() == written && f.output.isHeldUp(written) {
				f.isAborted = true
			} else if f.output.written.Load() == written { // it is a host that holds it up
				f.logOut()
			}
		}
	}
	return isDoneWithin(done, abandonedOutput) && !f.inbox.isFrontGone()
}

// logOut has each agent end what is left on its host, and leave.
func (f *fleet) logOut() {
	var all sync.WaitGroup
	for _, l := range f.logins {
		all.Go(l.end)
	}
	all.Wait()
}
