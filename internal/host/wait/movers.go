package wait

import (
	"slices"
	"sync/atomic"
)

// A Mover is a part of a PE whose work goes on in the PE's blocked calls and failing tests. There
// are three: the network, chaos, and package dist's porter. None runs any of the program's code.
type Mover interface {
	// Advance does what is due during a wait of the given kind, and reports whether there was anything.
	Advance(Kind) (moved bool)
	// Holding reports whether it has work that will become due with no help from another PE.
	Holding() bool
}

// A Poller is a Mover that is also worth asking while a call spins, which spares a thread of its own the work.
type Poller interface {
	Mover
	// Attend comes before a call's first Poll, or a loop of tests' next.
	Attend()
	// Poll is Advance. With goesOn, it may count on the caller to go on polling, until that calls Leave.
	Poll(goesOn bool) (traffic bool)
	// Leave says that the caller stops polling. It reports whether the thread takes over.
	Leave(Leaving) (handedBack bool)
}

// Leaving says why a call stops polling.
type Leaving uint8

// A call that ReturnsSoon has polled for no more than a few microseconds.
const (
	ReturnsSoon Leaving = iota
	Returns
	Sleeps
)

// AddPoller adds the network. It comes before the first wait.
func (pe *Waiter) AddPoller(p Poller) {
	pe.poller, pe.sleepCost = p, sleepCost+takeoverCost
	pe.pollMask = min(pe.pollMask, pollsPerServing-1)
	pe.add(p)
}

// AddChaos adds a Mover that loops of tests must advance often. It comes before the first of them.
func (pe *Waiter) AddChaos(m Mover) {
	pe.pollMask = min(pe.pollMask, pollsPerYieldCrowded-1)
	pe.add(m)
}

// AddPorter adds a Mover for which other PEs ring this one's doorbell, until the result is called.
func (pe *Waiter) AddPorter(m Mover) (remove func()) {
	before := pe.add(m)
	pe.hasPorter.Store(true)
	return func() {
		pe.hasPorter.Store(false)
		pe.movers.Store(before)
	}
}

func (pe *Waiter) add(m Mover) (before *[]Mover) {
	return pe.movers.Swap(new(append(slices.Clone(*pe.movers.Load()), m)))
}

// HasPorter reports whether the PE's waits sleep on its own doorbell where they can.
func (pe *Waiter) HasPorter() bool { return pe.hasPorter.Load() }

func (pe *Waiter) advance(kind Kind) (moved bool) {
	for _, m := range slices.Backward(*pe.movers.Load()) { // each sends through those that came before it
		moved = m.Advance(kind) || moved
	}
	return moved
}

func (pe *Waiter) isHolding() bool { return slices.ContainsFunc(*pe.movers.Load(), Mover.Holding) }

// missesFrames reports whether the porter may get work without that waking a sleeper on word.
func (pe *Waiter) missesFrames(word *atomic.Uint32) bool {
	return pe.HasPorter() && (word != &pe.info.Doorbell || pe.isHolding())
}
