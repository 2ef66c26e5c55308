package hub

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/launch/placement"
	"github.com/farside/farside/internal/observe/tally"
	"github.com/farside/farside/internal/observe/trace"
)

// SlowJoin is when the user is told of nodes that are missing. They may only be slow, so the job waits on.
const SlowJoin = 20 * time.Second

// gather waits for all nodes and starts the job, or returns why it cannot.
func (h *Hub) gather() (failure Outcome, hasStarted bool) {
	slow, isSlow := time.After(SlowJoin), false
	for h.seated < h.Nodes {
		select {
		case c := <-h.Callers:
			if conflict := h.conflictOf(c); conflict != "" {
				h.dismiss(c.link, conflict)
				return h.refuseAll(conflict, max(h.Nodes, c.hello.Nodes)-h.seated-1, isSlow, slow), false
			}
			h.Admit(c)
			if isSlow && h.seated < h.Nodes && h.Say == nil {
				c.link.Send(Notice("farside: the job still waits for " + h.missing() + "\n"))
			}
		case e := <-h.events:
			switch m := e.message.(type) {
			case nil:
				if h.Hosts != nil { // nothing starts such a node again
					return e.from.loss(), false
				}
				h.seats[e.from.hello.Node] = nil
				h.seated--
			case Interrupt:
				return Outcome{Status: signalStatus(syscall.Signal(m))}, false
			case Abort:
				return Outcome{Status: signalStatus(syscall.Signal(m))}, false
			case Failure:
				return Outcome(m), false
			case TimedOut:
				return Failed(StatusTimeout, "the job has run past its timeout of %v, and still waits for %s", time.Duration(m), h.missing()), false
			case Signal:
				if m == Signal(syscall.SIGQUIT) {
					h.say("farside: the job still waits for " + h.missing() + "\n")
				}
			}
		case <-slow:
			isSlow = true
			h.say(fmt.Sprintf("farside: after %v, the job still waits for %s\n", SlowJoin, h.missing()))
		}
	}
	if err := h.start(); err != nil {
		return Failed(StatusFailure, "%v", err), false
	}
	return Outcome{}, true
}

func (h *Hub) missing() string {
	var nodes []int
	var hosts []string
	for node, s := range h.seats {
		if s == nil && h.Hosts != nil {
			hosts = append(hosts, h.Hosts[node])
		} else if s == nil {
			nodes = append(nodes, node)
		}
	}
	if h.Hosts != nil {
		return "the login to " + strings.Join(hosts, ", ")
	}
	return fmt.Sprintf("%s of %d to join", hang.List("node", nodes), h.Nodes)
}

// conflictOf says why a caller cannot be one of the nodes, or nothing.
func (h *Hub) conflictOf(c Caller) string {
	switch node := c.hello.Node; {
	case c.version != version():
		return fmt.Sprintf("%s has Farside's version %s, but node 0 has %s", c.name, c.version, version())
	case c.hello.Nodes != h.Nodes || node < 0 || node >= h.Nodes:
		return fmt.Sprintf("%s was given --nodes %d, but node 0 was given --nodes %d", c.name, c.hello.Nodes, h.Nodes)
	case h.seats[node] != nil:
		return fmt.Sprintf("node %d has joined twice, from %s and from %s; give each a --node of its own", node, h.seats[node].hello.Host, c.hello.Host)
	}
	return ""
}

// Admit seats a caller that is known to fit.
func (h *Hub) Admit(c Caller) {
	s := &seat{Caller: c, joinedAt: time.Now()}
	h.seats[c.hello.Node] = s
	h.seated++
	go func() {
		for message := range c.link.In {
			if !h.post(s, message) {
				return
			}
		}
		h.post(s, nil)
	}()
}

// refuseAll fails the job for a conflict. Nodes that are yet to come would wait for a hub that has gone, so it stays for them a while.
func (h *Hub) refuseAll(conflict string, toCome int, isSlow bool, slow <-chan time.Time) Outcome {
	outcome := Failed(StatusFailure, "%s", conflict)
	h.dismissAll(outcome)
	for !isSlow && toCome > 0 {
		select {
		case c := <-h.Callers:
			h.dismiss(c.link, conflict)
			toCome--
		case e := <-h.events:
			isSlow = e.from == &h.launcher
		case <-slow:
			isSlow = true
		}
	}
	return outcome
}

// turnAway deals with a caller while the job runs. With restarts left, it may be the successor of a node whose loss has yet to show.
func (h *Hub) turnAway(c Caller) {
	if c.version != version() || c.hello.Nodes != h.Nodes || h.terms.Restarted == h.terms.Restarts {
		h.dismiss(c.link, h.conflictOf(c))
		return
	}
	h.parked = append(h.parked, &seat{Caller: c})
	c.link.Send(Notice(fmt.Sprintf("farside: node %d is in the job already; waiting to take its place at a restart\n", c.hello.Node)))
}

func (h *Hub) start() (err error) {
	var slots []int
	var traced, profiled int
	for _, s := range h.seats {
		slots = append(slots, s.hello.Slots)
		s.hello.TimeLeft = max(s.hello.TimeLeft-time.Since(s.joinedAt), 1)
		h.terms.adopt(s.hello.Terms)
		if s.hello.IsCyclic {
			h.Mapping = placement.Mapping{Unit: placement.Node}
		}
		if gathers(h.Trace, s.hello.Trace) {
			traced++
		}
		if gathers(h.Profile, s.hello.Profile) {
			profiled++
		}
	}
	if h.hostOf, err = h.Mapping.Deal(slots, h.PEs); err != nil {
		return err
	}
	if traced > 0 {
		limit := trace.Limit{Bytes: h.TraceSize, Say: func(line string) { h.say(line + "\n") }}
		if h.gathering, err = trace.Gather(h.Trace, traced, len(h.hostOf), limit); err != nil {
			return err
		}
	}
	if profiled > 0 {
		if h.profiles, err = tally.Gather(h.Profile, profiled, h.Nodes, len(h.hostOf)); err != nil {
			return err
		}
	}
	pes, sharing := make([]int, h.Nodes), map[string]int{}
	for _, node := range h.hostOf {
		pes[node]++
		sharing[h.seats[node].hello.CPUSet]++
	}
	for node, s := range h.seats {
		cores := s.hello.Cores
		if all := sharing[s.hello.CPUSet]; all > pes[node] && all > s.hello.CPUs { // as containers on one machine may
			cores = min(cores, s.hello.CPUs*pes[node]/all)
		}
		start := Start{SharesTerminal: h.sharesTerminal(s), HostOf: h.hostOf, Cores: cores, Terms: h.terms}
		if gathers(h.Trace, s.hello.Trace) {
			start.TraceShare = max(h.TraceSize/int64(len(h.hostOf))*int64(pes[node]), 1)
		}
		if gathers(h.Profile, s.hello.Profile) {
			start.Profile = h.Profile
		}
		s.link.Send(start)
	}
	return nil
}

// gathers reports whether a node's part goes into the hub's file. It does not if the node has named one of its own.
func gathers(file, nodesFile string) bool {
	return file != "" && (nodesFile == "" || filepath.Base(nodesFile) == filepath.Base(file))
}

// adopt takes the shortest time, the most restarts and the first seed.
func (t *Terms) adopt(other Terms) {
	if other.Timeout > 0 && (t.Timeout == 0 || other.TimeLeft < t.TimeLeft) {
		t.Timeout, t.TimeLeft = other.Timeout, other.TimeLeft
	}
	t.Restarts, t.Restarted, t.Chaos = max(t.Restarts, other.Restarts), max(t.Restarted, other.Restarted), cmp.Or(t.Chaos, other.Chaos)
}

// Ranks returns the PEs of one node.
func (s Start) Ranks(node int) []int { return placement.RanksOn(node, s.HostOf) }
