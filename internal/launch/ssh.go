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

// logoutTime is how long the agents get to clean up and leave.
const logoutTime = 3 * time.Second

// A fleet is one run of a job over ssh. This keeper starts no PE: it has the hub, and a login on each host, where an agent is the front of a node.
type fleet struct {
	*keeper
	hub        *hub.Hub
	output     *output
	logins     []*login
	announcing sync.WaitGroup

	interrupt syscall.Signal // the first, or zero
	// An interrupt may come both through the front and to the keeper, and is then still the first.
	wasRequested, wasSignalled bool
	isAborted                  bool
}

func (k *keeper) runOverSSH() hub.Outcome {
	callers := make(chan hub.Caller, len(k.plan.Hosts))
	f := &fleet{keeper: k, output: newOutput(len(k.plan.Hosts), false, false)}
	f.hub = hub.New(hub.Config{
		Nodes: len(k.plan.Hosts), PEs: k.plan.PEs, Mapping: k.plan.Placement.Mapping, Trace: k.plan.Trace,
		Callers: callers, Hosts: k.plan.Hosts.names(), Say: f.announce,
	})
	defer f.output.close()
	defer f.logOut()
	stdin, err := k.input.open(k.terms.Restarts > 0)
	if err == nil {
		defer stdin.Close()
		err = f.logIn(cmp.Or(stdin, os.Stdin), callers)
	}
	if err != nil {
		return hub.Outcome{Status: complain(os.Stderr, err)}
	}
	k.began = time.Now()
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
var ofThisLogin = regexp.MustCompile(`^(_|HOSTNAME|(OLD)?PWD|HOME|USER|LOGNAME|SHELL|SHLVL|MAIL|TMPDIR|DISPLAY|XAUTHORITY|FARSIDE_SECRET|(SSH|XDG|DBUS|PMIX|PMI)_\w*)=`)

func (f *fleet) logIn(stdin io.Reader, callers chan<- hub.Caller) error {
	order, err := newOrder(f.plan, f.terms, f.output)
	if err != nil {
		return err
	}
	order.Plan.Env = slices.Concat(slices.DeleteFunc(os.Environ(), ofThisLogin.MatchString), f.plan.Env)
	isRestart := f.terms.Restarted > 0
	for node, host := range f.plan.Hosts {
		l, err := startLogin(host.Name, f.plan.Route, isRestart, node, f.output)
		if err != nil {
			return err
		}
		f.logins = append(f.logins, l)
		order, stdin := order, stdin
		order.Plan.Join, order.Plan.PEs, order.Plan.Agent.Host = Join{Nodes: len(f.plan.Hosts), Node: node}, host.Slots, host.Name
		if node > 0 {
			stdin = strings.NewReader("")
		}
		go func() {
			c, err := l.bringUp(order, stdin)
			if err == nil {
				callers <- c
				return
			}
			failure := hub.Failed(statusOf(err), "%v", err)
			failure.IsMishap = isRestart && errors.Is(err, errNoLogin) // the host may yet come back
			f.hub.Tell(hub.Failure(failure))
		}()
	}
	return nil
}

// follow serves the hub until the job is over.
func (f *fleet) follow() hub.Outcome {
	outcomes := make(chan hub.Outcome, 1)
	go func() { outcomes <- f.hub.Run() }()
	if timeout := f.terms.Timeout; timeout > 0 { // it bounds the logins too
		defer time.AfterFunc(timeout, func() { f.hub.Tell(hub.TimedOut(timeout)) }).Stop()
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
