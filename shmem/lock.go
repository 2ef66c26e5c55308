package shmem

import (
	"context"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/lock"
	"github.com/farside/farside/internal/host/cleanup"
)

// A Lock gives mutual exclusion among all goroutines of all PEs. It serves PEs,
// and the goroutines within each, in the order that they asked. It is not reentrant.
type Lock struct{ _ lock.Handle }

func (l *Lock) core(call string) *lock.Handle {
	handle := mem.Cast[lock.Handle](l)
	if handle == nil || handle.Block() == nil {
		panic(faultOfUnknownPE(call, "the lock is nil or a zero value, not one from NewLock"))
	}
	return handle
}

// NewLock returns a new, unlocked lock. It is collective, like [Alloc].
func NewLock(pe *PE) (*Lock, error) {
	handle, err := lock.New(pe.core(), "NewLock")
	return mem.Cast[Lock](handle), err
}

// Lock blocks until the caller holds the lock.
//
// OpenSHMEM: shmem_set_lock.
func (l *Lock) Lock() {
	l.core("Lock").Lock("Lock")
}

// LockContext is [Lock.Lock] that gives up with ctx's error when ctx is done. The
// caller then does not hold the lock, and has nothing to undo.
//
// A PE that gives up keeps its place in the queue, so one that tries again does
// not start at the back. If its turn comes first, the lock passes on within about
// a millisecond, during which [Lock.TryLock] may fail.
func (l *Lock) LockContext(ctx context.Context) error {
	return l.core("LockContext").LockContext(ctx, "LockContext")
}

// TryLock takes the lock if that needs no waiting, and reports whether it did.
//
// OpenSHMEM: shmem_test_lock, with the result reversed.
func (l *Lock) TryLock() bool {
	return l.core("TryLock").TryLock("TryLock")
}

// Unlock completes the caller's operations on the default context, and then
// releases the lock. It panics if this PE does not hold it.
//
// OpenSHMEM: shmem_clear_lock.
func (l *Lock) Unlock() {
	l.core("Unlock").Unlock("Unlock")
}

// Free releases the lock's memory. It is collective, like [Array.Free].
func (l *Lock) Free() {
	panicked := recover()
	defer cleanup.KeepPanicking(panicked)
	handle := l.core("Free")
	handle.Block().PE.World().CleanUp("Free", panicked, func() { handle.Free("Free") })
}
