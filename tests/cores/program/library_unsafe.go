package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include "library.h"

extern void report(int, int, uintptr_t, uintptr_t);

static void enter_library(void *enter, struct request r) {
    r.report = report;
    ((void (*)(const struct request *))enter)(&r);
}
*/
import "C"

import (
	"os"
	"unsafe"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/lock"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/tests/cores/coherence"
)

func init() { operationsInC = member.inC }

// callersOfC has what C's calls of the core need, by rank.
var callersOfC [coherence.MostCores]struct {
	member
	lock lock.Ticket
}

func (p member) inC() {
	library := C.dlopen(C.CString(os.Args[2]), C.RTLD_LAZY)
	if library == nil {
		panic(C.GoString(C.dlerror()))
	}
	enter, pe := C.dlsym(library, C.CString("enter")), mem.Cast[core.PE](p.PE)
	word := must.Get(pe.Alloc("Alloc", &core.Request{Size: lock.Size, Zero: true})).In(0)
	p.share()
	callersOfC[p.Rank()].member, callersOfC[p.Rank()].lock = p, lock.TicketAt(pe, mem.As[lock.TicketWord](word))
	nodes, doorbells := pe.World().Group().Shortcut()
	call := func(operation C.enum_operation) func() {
		r := C.struct_request{
			operation: operation, rank: C.int(p.Rank()), size: C.int(p.Size()),
			nodes: C.uintptr_t(mem.Address(nodes)), doorbells: C.uintptr_t(mem.Address(doorbells)),
			lock: C.uintptr_t(mem.Address(word)), lock_seats: C.uintptr_t(uintptr(unsafe.Pointer(pe.Job().LockSeats()))),
		}
		return func() { C.enter_library(enter, r) }
	}
	p.count("barrier in C", false, nothing, call(C.BARRIER))
	p.countLock("lock in C", false, call(C.SET_LOCK), call(C.CLEAR_LOCK))
}

//export report
func report(rank, event C.int, address, number C.uintptr_t) {
	switch caller := &callersOfC[rank]; event {
	case C.READS, C.WRITES:
		coherence.Access(uintptr(address), uintptr(number), event == C.WRITES)
	case C.PAUSES:
		coherence.Yield()
	case C.MEETS:
		caller.Barrier()
	case C.AWAITS_FRONT:
		caller.lock.AwaitFront("Lock", uint16(number))
	}
}
