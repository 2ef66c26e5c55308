package main

// #include "glue.h"
import "C"

import (
	"context"
	"unsafe"

	"github.com/farside/farside/internal/core"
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
	var text [160]C.char
	C.call_describer(describe, argument, &text[0], C.size_t(len(text)))
	return C.GoString(&text[0])
}

//export goKeepsFailing
func goKeepsFailing(call C.call_t, failures C.uint, describe C.describer_t, argument unsafe.Pointer) {
	pe.Waiter().KeepsFailing(nameOf(call), uint32(failures), func() string { return description(describe, argument) })
}

//export goLockKeepsFailing
func goLockKeepsFailing(call C.call_t, failures C.uint, word unsafe.Pointer, at C.uint64_t) {
	pe.Waiter().KeepsFailing(nameOf(call), uint32(failures), func() string {
		if word == nil {
			return pe.DescribeFarLock(heap.Ref(at))
		}
		return (*core.LockWord)(word).Describe()
	})
}

//export goAwaitTurn
func goAwaitTurn(call C.call_t, word unsafe.Pointer, ticket C.uint16_t) {
	pe.AwaitTurn(nameOf(call), (*core.LockWord)(word), uint16(ticket))
}

func targetOf(t C.struct_target) core.Target {
	return core.Target{At: heap.Ref(t.ref), Rank: int(t.pe), Context: core.ContextID(t.context)}
}

//export goPut
func goPut(to C.struct_target, source C.input_t, n C.size_t, later C.bool) {
	pe.Transport().Put(targetOf(to), bytesAt(unsafe.Pointer(source), n), core.Completion(later))
	gatherMore()
}

//export goGet
func goGet(from C.struct_target, dest unsafe.Pointer, n C.size_t, later C.bool) {
	pe.Transport().Get(targetOf(from), bytesAt(dest, n), core.Completion(later))
}

//export goAtomic
func goAtomic(at C.struct_target, width C.int, a C.struct_atomic_op, result unsafe.Pointer, later C.bool) {
	operation := core.Atomic{Op: core.AtomicOp(a.op), Width: uint8(width), Operand: uint64(a.operand), Expected: uint64(a.expected)}
	pe.Transport().Atomic(targetOf(at), operation, bytesAt(result, C.size_t(width)), core.Completion(later))
	if result == nil {
		gatherMore()
	}
}

//export goFence
func goFence(context C.uint32_t) { pe.Fence(core.ContextID(context)) }

//export goQuiet
func goQuiet(context C.uint32_t) { pe.Quiet(core.ContextID(context)) }

//export goPutSignal
func goPutSignal(to C.struct_target, source C.input_t, n C.size_t, later C.bool, signal C.struct_target, a C.struct_atomic_op) {
	update := core.Atomic{Op: core.AtomicOp(a.op), Width: 8, Operand: uint64(a.operand)}
	pe.Chaos().PutSignal(targetOf(to), bytesAt(unsafe.Pointer(source), n), core.Completion(later), targetOf(signal), update)
}

//export goLend
func goLend(rank C.int) { pe.Chaos().Lend(int(rank)) }

//export goQuietOn
func goQuietOn(context C.uint32_t, rank C.int) {
	pe.Chaos().QuietOn(core.ContextID(context), int(rank))
}
