package launch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/hub"
)

// A joiner is a keeper that finds its hub by address. That of node 0 runs the hub.
type joiner struct {
	*keeper
	secret  string
	door    *hub.Door // or nil
	hubDone sync.WaitGroup
	// What the last call that failed has said.
	unreachable atomic.Pointer[error]
}

func (k *keeper) runJoined() int {
	j := &joiner{keeper: k, secret: os.Getenv(secretVariable)}
	_ = os.Unsetenv(secretVariable) // the PEs have keys of their own
	if k.plan.Join.Node == 0 {
		var err error
		if j.door, err = hub.OpenDoor(k.plan.Join.Address, j.secret, k.plan.Join.Nodes); err != nil {
			return j.explainNoDoor(err)
		}
		defer j.door.Close()
	}
	return k.repeat(j.runOnce)
}

// explainNoDoor finds out whether the port is taken by another node 0 of this job.
func (j *joiner) explainNoDoor(cause error) int {
	if errors.Is(cause, unix.EADDRINUSE) {
		if link, err := hub.Call(context.Background(), j.plan.Join.Address, j.secret, nil); err == nil {
			return complain(os.Stderr, errors.New(j.meetOtherNodeZero(link, j.hello())))
		}
	}
	return complain(os.Stderr, fmt.Errorf("node 0 cannot listen at %s: %w", j.plan.Join.Address, innermost(cause)))
}

// meetOtherNodeZero has the other's hub learn of this one, and returns what that says.
func (j *joiner) meetOtherNodeZero(link *hub.Link, hello hub.Hello) string {
	defer link.Close()
	link.Introduce(hello)
	if refusal, ok := (<-link.In).(string); ok {
		return refusal
	}
	return fmt.Sprintf("node 0 runs at %s already; give each node a --node of its own", j.plan.Join.Address)
}

func innermost(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New(lookup.Err)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func (j *joiner) runOnce() hub.Outcome {
	ctx, stopCalling := context.WithCancel(context.Background())
	defer stopCalling()
	defer j.awaitHub()
	link, start, outcome := j.awaitStart(ctx)
	if link == nil {
		j.say(outcome.Report(j.terms))
		return outcome
	}
	stopCalling()
	return j.supervise(link, start)
}

// startHub returns node 0's own link to it, which is made before any other.
func (j *joiner) startHub(ctx context.Context) *hub.Link {
	own, far := hub.Pair()
	hello := j.hello()
	own.Introduce(hello)
	first, _ := far.Greet()
	h := hub.New(hub.Config{
		Nodes: j.plan.Join.Nodes, Mapping: j.plan.Placement.Mapping, Profile: j.plan.Profile, Trace: j.plan.Trace, TraceSize: j.plan.TraceSize, Callers: j.door.Callers,
	})
	h.Admit(first)
	j.hubDone.Go(func() { h.Run() })
	go func() { // if the address leads to another door, the other nodes go there
		if link, err := hub.KeepCalling(ctx, j.plan.Join.Address, j.secret, j.door, func(error) {}); err == nil {
			h.Tell(hub.Failure(hub.Failed(StatusFailure, "%s", j.meetOtherNodeZero(link, hello))))
		}
	}()
	return own
}

// awaitHub lets the hub of node 0 take its leave of the others, unless the user will not wait.
func (j *joiner) awaitHub() {
	for done := inBackground(j.hubDone.Wait); ; {
		select {
		case <-done:
			return
		case <-j.inbox.frontGone:
			return
		case sig := <-j.inbox.requests:
			if isInterrupt(sig) {
				go func() { j.inbox.requests <- sig }() // for the next run, if there is one
				return
			}
		}
	}
}

type answer struct {
	link *hub.Link
	err  error
}

func (j *joiner) call(ctx context.Context) <-chan answer {
	answers, hello, deadline := make(chan answer, 1), j.hello(), j.deadline
	go func() {
		link, err := hub.KeepCalling(ctx, j.plan.Join.Address, j.secret, nil, func(err error) { j.unreachable.Store(&err) })
		if err == nil {
			hello.Terms = hello.Until(deadline)
			link.Introduce(hello)
		}
		answers <- answer{link, err}
	}()
	return answers
}

// awaitStart returns the link to a hub that has started the job, or else the outcome.
func (j *joiner) awaitStart(ctx context.Context) (_ *hub.Link, _ hub.Start, outcome hub.Outcome) {
	var link *hub.Link
	var answers <-chan answer
	if j.door != nil {
		link = j.startHub(ctx)
	} else {
		answers = j.call(ctx)
	}
	slow := time.After(hub.SlowJoin)
	var timeout <-chan time.Time
	var hasTimedOut bool
	if j.terms.Timeout > 0 {
		timeout = time.After(time.Until(j.deadline))
	}
	leave := func(outcome hub.Outcome) (*hub.Link, hub.Start, hub.Outcome) {
		if link != nil {
			link.Close()
		}
		return nil, hub.Start{}, outcome
	}
	for {
		var news <-chan any
		if link != nil {
			news = link.In
		}
		var sig syscall.Signal
		select {
		case a := <-answers:
			if a.err != nil {
				return leave(hub.Failed(StatusFailure, "node 0 at %s has another %s", j.plan.Join.Address, secretVariable))
			}
			link, answers = a.link, nil
		case message := <-news:
			switch m := message.(type) {
			case hub.Start:
				return link, m, outcome
			case hub.Notice:
				j.say(string(m))
			case hub.Outcome:
				return leave(m)
			case string:
				return leave(hub.Failed(StatusFailure, "%s", m))
			case nil: // node 0 may come back
				link, answers, slow = nil, j.call(ctx), time.After(hub.SlowJoin)
			}
		case <-slow:
			if link == nil {
				j.say(fmt.Sprintf("farside: after %v, the job still waits for %s\n", hub.SlowJoin, j.describeNodeZero()))
			}
		case <-timeout:
			if link == nil || hasTimedOut {
				return leave(hub.Failed(StatusTimeout, "the job has run past its timeout of %v, and still waits for %s", j.terms.Timeout, j.describeNodeZero()))
			}
			link.Send(hub.TimedOut(j.terms.Timeout)) // the hub knows who is missing
			timeout, hasTimedOut = time.After(silentHub), true
		case sig = <-j.inbox.requests:
		case direct := <-j.inbox.direct:
			sig = direct.(syscall.Signal)
		case <-j.inbox.frontGone:
			return leave(hub.Outcome{Status: signalStatus(unix.SIGKILL)})
		}
		switch {
		case isInterrupt(sig):
			if link != nil {
				link.Leave(hub.Interrupt(sig))
			}
			return leave(hub.Outcome{Status: signalStatus(sig)})
		case sig == unix.SIGQUIT && link != nil:
			link.Send(hub.Signal(sig))
		case sig == unix.SIGQUIT:
			j.say("farside: the job still waits for " + j.describeNodeZero() + "\n")
		}
	}
}

func (j *joiner) describeNodeZero() string {
	text := "node 0 at " + j.plan.Join.Address
	if err := j.unreachable.Load(); err != nil {
		text += ": " + innermost(*err).Error()
	}
	return text
}
