package hub

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch/placement"
	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/observe/trace"
)

// Statuses of the job that the hub sets.
const (
	StatusFailure = 1
	StatusTimeout = 124
)

// Config describes a job to its hub.
type Config struct {
	Nodes     int
	PEs       int // zero for one in each slot
	Mapping   placement.Mapping
	Trace     string // the file for all nodes' events
	TraceSize int64
	Profile   string // likewise for their totals
	Callers   <-chan Caller

	// These are set by a launcher that starts the nodes itself, and shows their output.
	Hosts []string          // by node
	Say   func(text string) // must not block; without it, each node tells the user
	Show  func(Progress)    // must not block
}

// A Hub sees one run of a job to its end. Only Tell may be called while it runs.
type Hub struct {
	Config
	seats    []*seat // by node; nil until it joins
	seated   int
	launcher seat    // stands for whoever calls Tell
	parked   []*seat // callers that may be needed for a restart
	events   chan event
	over     chan struct{}
	leaving  sync.WaitGroup

	terms          Terms
	hostOf         []int32
	cards          Cards
	withCards      int     // nodes
	done           []*seat // in the order of their outcomes
	decider, ender *seat
	isInterrupted  bool
	abortOver      <-chan time.Time
	gathering      *trace.Gathering
	profiles       *tally.Gathering
	surveyor
}

// A seat is a node, as the hub knows it.
type seat struct {
	Caller
	joinedAt                time.Time
	outcome                 Outcome
	progress                Progress
	isStuck, isDone, isLost bool
}

// An event with no message says that the seat's link has ended.
type event struct {
	from    *seat
	message any
}

// New returns a hub that has yet to run.
func New(cfg Config) *Hub {
	return &Hub{
		Config: cfg, seats: make([]*seat, cfg.Nodes), events: make(chan event), over: make(chan struct{}), cards: Cards{},
		surveyor: surveyor{reported: hang.Reported{}},
	}
}

// Tell gives the hub an Interrupt, a Signal, an Abort, a TimedOut or a Failure that comes from no node.
func (h *Hub) Tell(message any) { h.post(&h.launcher, message) }

func (h *Hub) post(from *seat, message any) bool {
	select {
	case h.events <- event{from, message}:
		return true
	case <-h.over:
		return false
	}
}

// Run returns the job's outcome, once the nodes know it.
func (h *Hub) Run() Outcome {
	outcome, hasStarted := h.gather()
	if hasStarted {
		outcome = h.follow()
	}
	close(h.over)
	for _, s := range h.parked {
		if outcome.Restart > 0 {
			s.link.Close() // it calls again
		} else {
			h.dismiss(s.link, s.name+" has a number that is in the job already")
		}
	}
	h.dismissAll(outcome)
	h.leaving.Wait()
	return outcome
}

func (h *Hub) dismiss(link *Link, lastMessage any) { h.leaving.Go(func() { link.Leave(lastMessage) }) }

func (h *Hub) dismissAll(outcome Outcome) {
	for node, s := range h.seats {
		if s != nil {
			h.dismiss(s.link, outcome)
			h.seats[node] = nil
		}
	}
}

// broadcast sends to all nodes but one, which may be nil.
func (h *Hub) broadcast(but *seat, message any) {
	for _, s := range h.seats {
		if s != nil && s != but && !s.isLost {
			s.link.Send(message)
		}
	}
}

func (h *Hub) say(text string) {
	if h.Say != nil {
		h.Say(text)
	} else {
		h.broadcast(nil, Notice(text))
	}
}

func (h *Hub) follow() Outcome {
	h.startClock()
	for len(h.done) < h.Nodes {
		select {
		case e := <-h.events:
			h.handle(e.from, e.message)
		case c := <-h.Callers:
			h.turnAway(c)
		case <-h.timeoutNear:
			h.ask(onTimeout)
		case <-h.surveyOver:
			h.conclude()
		case <-h.abortOver:
			h.drop(h.seats, StatusFailure)
		}
	}
	outcome := merge(h.decider, h.ender, append(h.done, &h.launcher))
	outcome.IsFinal = outcome.IsFinal || h.isInterrupted
	outcome.HasRun = true
	outcome.PlanRestart(h.terms)
	note := func(err error) {
		if err != nil {
			outcome.Status, outcome.Notes = cmp.Or(outcome.Status, StatusFailure), append(outcome.Notes, "farside: "+err.Error())
		}
	}
	if h.gathering != nil {
		note(h.gathering.Close())
	}
	if h.profiles != nil {
		note(h.profiles.Close())
	}
	return outcome
}

func (h *Hub) handle(from *seat, message any) {
	if from.isLost || from != &h.launcher && h.seats[from.hello.Node] != from {
		return
	}
	switch m := message.(type) {
	case nil:
		h.lose(from)
	case Cards:
		maps.Copy(h.cards, m)
		h.withCards++
		if h.withCards == h.Nodes {
			h.broadcast(nil, h.cards)
		}
	case Dead, Exit:
		if h.ender == nil {
			h.broadcast(from, m)
		}
	case Decided:
		h.decider = cmp.Or(h.decider, from)
	case job.Ending:
		h.end(from, m)
	case Interrupt:
		if !h.isInterrupted {
			h.isInterrupted = true
			h.broadcast(from, m)
		}
	case Signal:
		if m == Signal(syscall.SIGQUIT) {
			h.ask(onRequest)
		} else {
			h.broadcast(from, m)
		}
	case Abort:
		h.abort(from, m)
	case Stuck:
		from.isStuck = bool(m)
		h.askIfAllStuck()
	case Progress:
		h.progressed(from, m)
	case Answer:
		h.answered(from, m)
	case trace.Piece:
		h.gathering.Add(m)
	case profile.Profile:
		h.profiles.Add(from.hello.Node, &m)
	case Failure:
		h.fail(from, Outcome(m))
	case Outcome:
		h.finish(from, m)
		h.askIfAllStuck()
	}
}

func (h *Hub) end(from *seat, ending job.Ending) {
	if h.ender == nil {
		h.ender, h.decider = from, cmp.Or(h.decider, from)
		h.broadcast(from, ending)
	}
}

func (h *Hub) finish(s *seat, outcome Outcome) {
	if !s.isDone {
		s.outcome, s.isDone = outcome, true
		if s != &h.launcher {
			h.done = append(h.done, s)
		}
	}
}

func (h *Hub) fail(s *seat, outcome Outcome) {
	h.finish(s, outcome)
	h.end(s, job.Ending{Status: outcome.Status, IsMishap: outcome.IsMishap})
}

func (h *Hub) lose(s *seat) {
	if s.isDone {
		return
	}
	s.isLost = true
	h.fail(s, s.loss())
}

func (s *seat) loss() Outcome {
	outcome := Failed(StatusFailure, "lost %s: %s", s.name, s.link.Cause())
	outcome.IsMishap = true
	return outcome
}

func (h *Hub) abort(from *seat, sig Abort) {
	if h.abortOver == nil {
		h.isInterrupted, h.abortOver = true, time.After(farewellTime)
		h.broadcast(from, sig)
		h.finish(&h.launcher, Outcome{Status: signalStatus(syscall.Signal(sig))})
		h.decider = cmp.Or(h.decider, &h.launcher)
	}
}

// drop gives up on those of the nodes that have not finished.
func (h *Hub) drop(seats []*seat, status int) {
	for _, s := range slices.Clone(seats) {
		if !s.isDone {
			s.isLost = true
			s.link.Close()
			h.finish(s, Outcome{Status: status, IsFinal: true})
		}
	}
}

func signalStatus(sig syscall.Signal) int { return 128 + int(sig) }
