package main

// #include "glue.h"
import "C"

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
)

var teams table[core.Team]

func teamOf(id C.uintptr_t) *core.Team { return teams.get(uintptr(id)) }

// describe hands a team, which may be nil, to C.
func describe(t *core.Team) C.struct_group {
	if t == nil {
		return C.struct_group{}
	}
	m := t.Group().Members()
	g := C.struct_group{
		id: C.uintptr_t(teams.add(t)), start: C.int(m.Start), stride: C.int(m.Stride), size: C.int(m.Size), me: C.int(t.Rank()),
	}
	g.name = C.uint64_t(t.Group().Name())
	if m.Among != nil {
		g.among = nearRanks
	}
	if pe.Can.NearDirect {
		nodes, doorbells := t.Group().Shortcut()
		g.nodes, g.doorbells = (*C.struct_node)(mem.Pointer(nodes)), (*C.uint32_t)(mem.Pointer(doorbells))
		g.carries_data = C.bool(nodes != nil && process.Recorders.Ledger == nil)
	}
	return g
}

//export goSplitStrided
func goSplitStrided(call C.call_t, parent C.uintptr_t, start, stride, size C.int, child *C.struct_group) C.bool {
	defer endOnPanic()
	t, err := teamOf(parent).SplitStrided(nameOf(call), int(start), int(stride), int(size))
	*child = describe(t)
	return err == nil
}

//export goSplit2D
func goSplit2D(call C.call_t, parent C.uintptr_t, length C.int, row, column *C.struct_group) C.bool {
	defer endOnPanic()
	x, y, err := teamOf(parent).Split2D(nameOf(call), int(length))
	*row, *column = describe(x), describe(y)
	return err == nil
}

//export goDestroy
func goDestroy(call C.call_t, id C.uintptr_t) {
	defer endOnPanic()
	teamOf(id).Destroy(nameOf(call))
	teams.remove(uintptr(id))
}

//export goActiveSet
func goActiveSet(call C.call_t, start, logStride, size C.int, tag C.uint64_t) C.struct_group {
	defer endOnPanic()
	t, err := pe.ActiveSet(nameOf(call), int(start), int(logStride), int(size), uint64(tag))
	if err != nil {
		panic(err)
	}
	return describe(t)
}

//export goForgetSet
func goForgetSet(id C.uintptr_t) {
	teamOf(id).Forget()
	teams.remove(uintptr(id))
}
