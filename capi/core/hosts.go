package main

// #include "glue.h"
import "C"

import (
	"unsafe"

	"github.com/farside/farside/internal/base/mem"
)

// nearRanks is C's copy of the list of this host's PEs, or nil on one host.
var nearRanks *C.int32_t

// describeHost tells C which PEs share its memory, in tables that it may keep.
func describeHost(call C.call_t, info *C.struct_job_info) {
	near := pe.Neighbours()
	info.local_rank, info.near_count = C.int(pe.LocalRank(pe.Rank())), C.int(near.Size)
	info.first_near, info.near_in_a_row = C.uint(near.First), C.uint(near.InARow)
	if process.Network == nil {
		return
	}
	_, piece, err := pe.Job().Take((pe.Size() + near.Size) * mem.SizeOf[int32]())
	if err != nil {
		panic(pe.Faultf(nameOf(call), "%w", err))
	}
	tables := mem.View[int32](piece, pe.Size()+near.Size)
	for rank := range pe.Size() {
		tables[rank] = int32(pe.LocalRank(rank))
	}
	copy(tables[pe.Size():], near.Among)
	info.local_ranks, nearRanks = (*C.int32_t)(&tables[0]), (*C.int32_t)(&tables[pe.Size()])
	outboxes := pe.Can.Outboxes
	if outboxes == nil {
		return
	}
	outboxes.Share()
	info.routes, info.outboxes = (*C.struct_host_route)(unsafe.Pointer(&outboxes.Routes[0])), (**C.struct_outbox)(unsafe.Pointer(&outboxes.Outboxes[0]))
	info.unquiet = (*C.uint32_t)(unsafe.Pointer(&outboxes.Unquiet))
}
