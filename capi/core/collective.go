package main

// #include "glue.h"
import "C"

import (
	"unsafe"

	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
)

func elementOf(call C.call_t) *coll.Element {
	return &coll.Element{Width: int(call.size), Basic: folds.Type(call._type)}
}

//export goMeet
func goMeet(call C.call_t, id C.uintptr_t, s C.struct_signature) {
	defer endOnPanic()
	if coll.Kind(s.what) != coll.Sync {
		pe.Quiet(nameOf(call), core.DefaultContext)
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
	teamOf(id).Group().Broadcast(nameOf(call), elementOf(call), int(n), int(root), bytesAt(dest, n), bytesAt(unsafe.Pointer(source), n))
}

//export goCollect
func goCollect(call C.call_t, id C.uintptr_t, dest unsafe.Pointer, room C.size_t, source C.input_t, n C.size_t) {
	defer endOnPanic()
	dst := bytesAt(dest, room)
	teamOf(id).Group().Collect(nameOf(call), elementOf(call), dst, bytesAt(unsafe.Pointer(source), n), func(total int) []byte {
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
	t.Group().FixedCollect(nameOf(call), coll.FixedCollect, elementOf(call), bytesAt(dest, n*C.size_t(t.Size())), bytesAt(unsafe.Pointer(source), n))
}

//export goAllToAll
func goAllToAll(call C.call_t, id C.uintptr_t, dest unsafe.Pointer, source C.input_t, n C.size_t) {
	defer endOnPanic()
	teamOf(id).Group().AllToAll(nameOf(call), elementOf(call), bytesAt(dest, n), bytesAt(unsafe.Pointer(source), n))
}

//export goReduce
func goReduce(call C.call_t, id C.uintptr_t, kind, op C.int, cFold C.fold_t, dest unsafe.Pointer, source C.input_t, n C.size_t) {
	defer endOnPanic()
	fold := folds.For(folds.Op(op), folds.Type(call._type))
	if cFold != nil {
		fold = func(dst, a, b []byte) {
			C.call_fold(cFold, op, C.uintptr_t(mem.Address(dst)), C.uintptr_t(mem.Address(a)), C.uintptr_t(mem.Address(b)), C.size_t(len(dst)))
		}
	}
	teamOf(id).Group().Reduce(nameOf(call), coll.Kind(kind), elementOf(call), folds.Op(op), fold, bytesAt(dest, n), bytesAt(unsafe.Pointer(source), n))
}
