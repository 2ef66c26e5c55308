package main

// #include "glue.h"
import "C"

import (
	"context"
	"unsafe"

	"github.com/farside/farside/internal/core/lock"
	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/heap"
)

//export goAwait
func goAwait(call C.call_t, ready C.predicate_t, describe C.describer_t, argument unsafe.Pointer) {
	defer endOnPanic()
	// Nothing cancels this context, so there is no error.
	_ = pe.Await(context.Background(), nameOf(call), func() bool { return bool(C.call_predicate(ready, argument)) },
		func() string { return description(describe, argument) })
}

func description(describe C.describer_t, argument unsafe.Pointer) string {
	found := C.call_describer(describe, argument)
	if found.count == 0 {
		return ""
	}
	unmet := hang.Unmet{Index: int(found.index), Others: int(found.count) - 1, Cmp: int(found.cmp), Wanted: uint64(found.wanted), Seen: uint64(found.seen)}
	if found.is_signed {
		unmet.Wanted, unmet.Seen = int64(found.wanted), int64(found.seen)
	}
	return unmet.String()
}

//export goKeepsFailing
func goKeepsFailing(call C.call_t, failures C.uint, describe C.describer_t, argument unsafe.Pointer) {
	pe.Waiter().KeepsFailing(nameOf(call), uint32(failures), func() string { return description(describe, argument) })
}

func farLock(l C.struct_far_lock) lock.Queue {
	return lock.QueueAt(pe, heap.Ref(l.ref), bool(l.on_every_pe))
}

//export goLockKeepsFailing
func goLockKeepsFailing(call C.call_t, failures C.uint, word unsafe.Pointer, far C.struct_far_lock) {
	pe.Waiter().KeepsFailing(nameOf(call), uint32(failures), func() string {
		if word == nil {
			return farLock(far).Describe()
		}
		return lock.TicketAt(pe, (*lock.TicketWord)(word)).Describe()
	})
}

//export goAwaitFront
func goAwaitFront(call C.call_t, word unsafe.Pointer, ticket C.uint16_t) {
	lock.TicketAt(pe, (*lock.TicketWord)(word)).AwaitFront(nameOf(call), uint16(ticket))
}

//export goAwaitTurn
func goAwaitTurn(call C.call_t, word unsafe.Pointer, ticket C.uint16_t) {
	lock.TicketAt(pe, (*lock.TicketWord)(word)).AwaitTurn(nameOf(call), uint16(ticket))
}

//export goLockFar
func goLockFar(call C.call_t, l C.struct_far_lock) {
	defer endOnPanic()
	farLock(l).Acquire(nameOf(call))
}

//export goTryLockFar
func goTryLockFar(call C.call_t, l C.struct_far_lock) C.bool {
	return C.bool(farLock(l).TryAcquire(nameOf(call)))
}

//export goUnlockFar
func goUnlockFar(call C.call_t, l C.struct_far_lock) {
	defer endOnPanic()
	farLock(l).Release(nameOf(call))
}
