package main

// #include "glue.h"
import "C"

import (
	"context"
	"unsafe"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/heap"
)

//export goAwait
func goAwait(call C.call_t, ready C.predicate_t, argument unsafe.Pointer) {
	defer endOnPanic()
	// Nothing cancels this context, so there is no error.
	_ = pe.Await(context.Background(), nameOf(call), func() bool { return bool(C.call_predicate(ready, argument)) })
}

//export goKeepsFailing
func goKeepsFailing(call C.call_t, failures C.uint) {
	pe.Waiter().KeepsFailing(nameOf(call), uint32(failures))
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
