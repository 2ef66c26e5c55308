package main

// #include "glue.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"os"
	"unsafe"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
)

// extentAt undoes blockFor. The heap keeps every extent's record, and the collector moves none.
func extentAt(id C.uintptr_t) *heap.Extent { return *(**heap.Extent)(unsafe.Pointer(&id)) }

// blockFor hands a block to C. Programs often miss a NULL, so the job's first is explained.
func blockFor(b *core.Block, err error) C.struct_block {
	if err == nil {
		e := b.Detach()
		return C.struct_block{id: C.uintptr_t(uintptr(unsafe.Pointer(e))), ref: C.uint64_t(e.Ref())}
	}
	if !errors.Is(err, core.ErrElsewhere) && pe.Job().ClaimNotice(job.NoticeNoMemory) {
		fmt.Fprintf(os.Stderr, "%v; it returns NULL\n", err)
	}
	return C.struct_block{}
}

func requestFor(count, size C.size_t) core.Request {
	if count > math.MaxInt || size > math.MaxInt {
		asked := fmt.Sprint(size)
		if count > 1 {
			asked = fmt.Sprint(count, " times ", size)
		}
		return core.Request{Size: -1, Refusal: fmt.Errorf("%w: %s bytes asked for", core.ErrNoMemory, asked)}
	}
	var r core.Request
	r.SetSize(int(count), int(size))
	return r
}

//export goAllocate
func goAllocate(call C.call_t, count, size, alignment C.size_t, zero C.bool) C.struct_block {
	defer endOnPanic()
	r := requestFor(count, size)
	r.Align, r.Zero = int(alignment), bool(zero)
	if alignment == math.MaxUint {
		r.Refusal = errors.New("the alignment 0 is not a power of two")
	}
	return blockFor(pe.Alloc(nameOf(call), &r))
}

//export goResize
func goResize(call C.call_t, id C.uintptr_t, size C.size_t) C.struct_block {
	defer endOnPanic()
	old := pe.Attach(extentAt(id))
	b, err := old.Resize(nameOf(call), new(requestFor(1, size)))
	if err != nil {
		old.Detach()
	}
	return blockFor(b, err)
}

//export goRelease
func goRelease(id C.uintptr_t) {
	b := pe.Attach(extentAt(id))
	b.Release("shmem_free")
	b.Recycle()
}

//export goWatchWarmth
func goWatchWarmth() { pe.Heap().WatchWarmth() }
