package main

// #include "glue.h"
import "C"

import (
	"unsafe"

	"github.com/farside/farside/internal/coll"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/kernel"
	"github.com/farside/farside/internal/mem"
)

//export goMeet
func goMeet(call C.call_t, id C.uintptr_t, s C.struct_signature) {
	defer endOnPanic()
	if coll.Kind(s.what) != coll.Sync {
		pe.Quiet(core.DefaultContext)
	}
	g := teamOf(id).Group()
	g.Enter(nameOf(call))
	g.Agree(coll.Signature{What: coll.What(s.what), Bytes: int(s.bytes), Detail: int(s.detail)}, true)
	g.Leave()
}

//export goFinishRound
func goFinishRound(call C.call_t, id C.uintptr_t) {
	defer endOnPanic()
	teamOf(id).Group().FinishRound(nameOf(call))
}

//export goBroadcast
func goBroadcast(call C.call_t, id C.uintptr_t, dest unsafe.Pointer, source C.input_t, n C.size_t, root C.int) {
	defer endOnPanic()
	teamOf(id).Group().Broadcast(nameOf(call), int(call.size), int(n), int(root), bytesAt(dest, n), bytesAt(unsafe.Pointer(source), n))
}

//export goCollect
func goCollect(call C.call_t, id C.uintptr_t, dest unsafe.Pointer, room C.size_t, source C.input_t, n C.size_t) {
	defer endOnPanic()
	dst := bytesAt(dest, room)
	teamOf(id).Group().Collect(nameOf(call), int(call.size), dst, bytesAt(unsafe.Pointer(source), n), func(total int) []byte {
		switch {
		case total <= len(dst):
			return dst
		case len(dst) == 0:
			panic(pe.Faultf(nameOf(call), "dest %p is not symmetric, or was freed", dest))
		default:
			panic(pe.Faultf(nameOf(call), "dest passes the end of its block: %d bytes where %d are left", total, len(dst)))
		}
	})
}

//export goFixedCollect
func goFixedCollect(call C.call_t, id C.uintptr_t, dest unsafe.Pointer, source C.input_t, n C.size_t) {
	defer endOnPanic()
	t := teamOf(id)
	t.Group().FixedCollect(nameOf(call), coll.FixedCollect.Of(int(call.size)), bytesAt(dest, n*C.size_t(t.Size())), bytesAt(unsafe.Pointer(source), n))
}

//export goAllToAll
func goAllToAll(call C.call_t, id C.uintptr_t, dest unsafe.Pointer, source C.input_t, n C.size_t) {
	defer endOnPanic()
	teamOf(id).Group().AllToAll(nameOf(call), int(call.size), bytesAt(dest, n), bytesAt(unsafe.Pointer(source), n))
}

//export goReduce
func goReduce(call C.call_t, id C.uintptr_t, kind, op C.int, cFold C.fold_t, dest unsafe.Pointer, source C.input_t, n C.size_t) {
	defer endOnPanic()
	elements := kernel.Type(call._type)
	fold := kernel.For(kernel.Op(op), elements)
	if cFold != nil {
		fold = func(dst, a, b []byte) {
			C.call_fold(cFold, op, C.uintptr_t(mem.Address(dst)), C.uintptr_t(mem.Address(a)), C.uintptr_t(mem.Address(b)), C.size_t(len(dst)))
		}
	}
	what := coll.Kind(kind).Of(int(call.size)).Using(kernel.Op(op), elements)
	teamOf(id).Group().Reduce(nameOf(call), what, fold, bytesAt(dest, n), bytesAt(unsafe.Pointer(source), n))
}
