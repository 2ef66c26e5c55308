// Package coherence is a model of a machine with a core and a cache for each PE. The PEs are goroutines that run
// Farside's own code, one at a time, in a build that reports each access to the model. Package cores makes that build.
//
// A line moves when a core reads one that it lacks, or writes one that another has too. Each move takes
// one step, in which neither the core nor the line takes part in another. All else is free, and caches never fill.
package coherence

import (
	"container/heap"
	"slices"
	"time"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

// Counts describe one operation of all PEs.
type Counts struct {
	Moves    int // in all
	Busiest  int // the most that one core causes, and the threads that it wakes
	Chain    int // the steps until the last core is done
	Looks    int // the most lines that one core touches, whether they move or not
	Writers  int // the most cores that write one line
	Watchers int // the most copies that one write takes away
}

// A Machine runs operations. Only the goroutine of its running core uses it.
type Machine struct {
	// Sleepy has every wait go to sleep. Otherwise none does.
	Sleepy bool

	cores   []*core
	shared  []span
	lines   map[uintptr]*line
	futexes map[uintptr][]*core

	running   *core
	ready     byStep
	late      *core // see AwaitOthers
	entered   chan *core
	left      int // cores that are not done
	operation int
	began     int // the step from which the chain counts
	counts    Counts
}

type core struct {
	number    int
	goroutine uint64
	turn      chan struct{}
	clock     time.Duration

	step, moves, looks int
	isSpinning         bool // and goes on once it loses a line
	hasLostLine        bool // since it last spun
}

// machine is the one that the hooks report to.
var machine *Machine

// New returns the process's machine, in place of any earlier one.
func New(cores int) *Machine {
	m := &Machine{lines: map[uintptr]*line{}, futexes: map[uintptr][]*core{}, entered: make(chan *core, cores)}
	for number := range cores {
		m.cores = append(m.cores, &core{number: number, turn: make(chan struct{}, 1), clock: time.Hour})
	}
	machine = m
	return m
}

// caller returns nil unless the calling goroutine is in an operation.
func caller() *core {
	if m := machine; m != nil && m.running != nil && m.running.goroutine == callers.Running() {
		return m.running
	}
	return nil
}

// Run is collective. All cores start their parts of an operation at the same step.
func (m *Machine) Run(number int, part func()) Counts {
	c := m.cores[number]
	c.goroutine = callers.Running()
	m.entered <- c
	if number == 0 {
		m.begin()
	}
	<-c.turn
	part()
	m.counts.Chain = max(m.counts.Chain, c.step-m.began)
	m.counts.Busiest, m.counts.Looks = max(m.counts.Busiest, c.moves), max(m.counts.Looks, c.looks)
	m.left--
	m.passTurn()
	<-c.turn
	return m.counts
}

func (m *Machine) begin() {
	for range m.cores {
		c := <-m.entered
		c.step, c.moves, c.looks = 0, 0, 0
	}
	m.operation++
	m.ready, m.left, m.began, m.counts = slices.Clone(m.cores), len(m.cores), 0, Counts{}
	m.passTurn()
}

// AwaitOthers returns once no other core can go on. The chain counts from then.
func (m *Machine) AwaitOthers() {
	m.late = m.running
	m.block()
}

// passTurn lets the core run that is furthest behind, or ends the operation.
func (m *Machine) passTurn() {
	switch {
	case len(m.ready) > 0:
		m.running = heap.Pop(&m.ready).(*core)
	case m.late != nil:
		for _, c := range m.cores {
			m.began = max(m.began, c.step)
		}
		m.running, m.late.step, m.late = m.late, m.began, nil
	case m.left > 0:
		panic("every PE waits, and none would wake but by a timer")
	default:
		m.running = nil
		for _, c := range m.cores {
			c.turn <- struct{}{}
		}
		return
	}
	m.running.turn <- struct{}{}
}

// block stops the running core until it is resumed.
func (m *Machine) block() {
	c := m.running
	m.passTurn()
	<-c.turn
}

func (m *Machine) resume(c *core, step int) {
	c.step = max(c.step, step)
	heap.Push(&m.ready, c)
}

// advance has the running core go on at a later step.
func (m *Machine) advance(step int) {
	m.running.moves++
	m.resume(m.running, step)
	m.block()
}

type byStep []*core

func (q byStep) Len() int      { return len(q) }
func (q byStep) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *byStep) Push(c any)   { *q = append(*q, c.(*core)) }

func (q byStep) Less(i, j int) bool {
	return q[i].step < q[j].step || q[i].step == q[j].step && q[i].number < q[j].number
}

func (q *byStep) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
