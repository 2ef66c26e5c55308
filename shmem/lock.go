package shmem

import (
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/observe/trace"
)

// A Lock gives mutual exclusion among all goroutines of all PEs. It serves PEs,
// and the goroutines within each, in the order that they asked. It is not reentrant.
type Lock core.Lock

func (l *Lock) core() *core.Lock { return (*core.Lock)(l) }

// NewLock returns a new, unlocked lock. It is collective, like [Alloc].
func NewLock(pe *PE) (*Lock, error) {
	if tracer := pe.core().Tracer(); tracer != nil {
		defer tracer.Begin(trace.Memory, "NewLock", trace.None, trace.None).End()
	}
	block, err := pe.core().Alloc("NewLock", core.Request{Size: core.LockSize, Zero: true})
	if err != nil {
		return nil, err
	}
	return (*Lock)(core.NewLock(block)), nil
}

// Lock blocks until the caller holds the lock.
//
// OpenSHMEM: shmem_set_lock.
func (l *Lock) Lock() {
	if tracer := l.core().Block().PE.Tracer(); tracer != nil {
		defer tracer.Begin(trace.Lock, "Lock", trace.None, trace.None).End()
	}
	l.core().Lock("Lock")
}

// TryLock takes the lock if that needs no waiting, and reports whether it did.
//
// OpenSHMEM: shmem_test_lock, with the result reversed.
func (l *Lock) TryLock() bool {
	if tracer := l.core().Block().PE.Tracer(); tracer != nil {
		defer tracer.Begin(trace.Lock, "TryLock", trace.None, trace.None).End()
	}
	return l.core().TryLock("TryLock")
}

// Unlock completes the caller's operations on the default context, and then
// releases the lock. It panics if this PE does not hold it.
//
// OpenSHMEM: shmem_clear_lock.
func (l *Lock) Unlock() {
	if tracer := l.core().Block().PE.Tracer(); tracer != nil {
		defer tracer.Begin(trace.Lock, "Unlock", trace.None, trace.None).End()
	}
	l.core().Unlock("Unlock")
}

// Free releases the lock's memory. It is collective, like [Array.Free].
func (l *Lock) Free() {
	keepPanicking(recover())
	if tracer := l.core().Block().PE.Tracer(); tracer != nil {
		defer tracer.Begin(trace.Memory, "Free", trace.None, trace.None).End()
	}
	l.core().Block().Free("Free")
}
