package main

// #include "glue.h"
import "C"

import (
	"unsafe"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/heap"
)

func targetOf(t C.struct_target) core.Target {
	return core.Target{At: heap.Ref(t.ref), Rank: int(t.pe), Context: core.ContextID(t.context)}
}

func atomicOf(a C.struct_atomic_op, width C.int) core.Atomic {
	return core.Atomic{Op: core.AtomicOp(a.op), Width: uint8(width), Operand: uint64(a.operand), Expected: uint64(a.expected)}
}

// stridedAt returns a layout of at least one block, and the caller's bytes that it spans.
func stridedAt(local unsafe.Pointer, s C.struct_byte_strides) ([]byte, core.Strides) {
	return bytesAt(local, (s.count-1)*C.size_t(s.local_step)+s.block),
		core.Strides{RemoteStep: int(s.remote_step), LocalStep: int(s.local_step), Block: int(s.block), Count: int(s.count)}
}

//export goPut
func goPut(call C.call_t, to C.struct_target, source C.input_t, n C.size_t, later C.bool) {
	pe.Transport().Put(nameOf(call), targetOf(to), bytesAt(unsafe.Pointer(source), n), core.Completion(later))
}

//export goPutSignal
func goPutSignal(call C.call_t, to C.struct_target, source C.input_t, n C.size_t, later C.bool, signal C.uint64_t, a C.struct_atomic_op) {
	s := core.Signal{At: heap.Ref(signal), Update: atomicOf(a, 8)}
	pe.Transport().PutSignal(nameOf(call), targetOf(to), bytesAt(unsafe.Pointer(source), n), core.Completion(later), s)
}

//export goPutStrided
func goPutStrided(call C.call_t, to C.struct_target, source C.input_t, strides C.struct_byte_strides) {
	src, s := stridedAt(unsafe.Pointer(source), strides)
	pe.Transport().PutStrided(nameOf(call), targetOf(to), src, s)
}

//export goGet
func goGet(call C.call_t, from C.struct_target, dest unsafe.Pointer, n C.size_t, later C.bool) {
	pe.Transport().Get(nameOf(call), targetOf(from), bytesAt(dest, n), core.Completion(later))
}

//export goGetStrided
func goGetStrided(call C.call_t, from C.struct_target, dest unsafe.Pointer, strides C.struct_byte_strides) {
	dst, s := stridedAt(dest, strides)
	pe.Transport().GetStrided(nameOf(call), targetOf(from), dst, s)
}

//export goAtomic
func goAtomic(call C.call_t, at C.struct_target, width C.int, a C.struct_atomic_op, result unsafe.Pointer, later C.bool) {
	pe.Transport().Atomic(nameOf(call), targetOf(at), atomicOf(a, width), bytesAt(result, C.size_t(width)), core.Completion(later))
}

//export goFence
func goFence(call C.call_t, context C.uint32_t) { pe.Fence(nameOf(call), core.ContextID(context)) }

//export goQuiet
func goQuiet(call C.call_t, context C.uint32_t) { pe.Quiet(nameOf(call), core.ContextID(context)) }

//export goQuietOn
func goQuietOn(call C.call_t, context C.uint32_t, ranks *C.int64_t, n C.size_t) {
	pe.Transport().QuietOn(nameOf(call), core.ContextID(context), unsafe.Slice((*int)(unsafe.Pointer(ranks)), n))
}

//export goLend
func goLend(rank C.int) { pe.Transport().Lend(int(rank)) }
