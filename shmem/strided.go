package shmem

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/observe/trace"
)

// PutStrided stores src[k*srcStride] as element i + k*stride, for k below n.
// It completes like [Remote.Put]. Strides are at least 1.
//
// OpenSHMEM: shmem_iput.
func (r Remote[T]) PutStrided(i, stride int, src []T, srcStride, n int) {
	r.putBlocks("PutStrided", i, stride, src, srcStride, 1, n)
}

// GetStrided sets dst[k*dstStride] to element i + k*stride, for k below n.
// Strides are at least 1.
//
// OpenSHMEM: shmem_iget.
func (r Remote[T]) GetStrided(i, stride int, dst []T, dstStride, n int) {
	r.getBlocks("GetStrided", i, stride, dst, dstStride, 1, n)
}

// PutBlocks is [Remote.PutStrided] for n blocks of blockLen elements each.
// Strides count elements, from one block's start to the next, and are at least blockLen.
//
// OpenSHMEM: shmem_ibput.
func (r Remote[T]) PutBlocks(i, stride int, src []T, srcStride, blockLen, n int) {
	r.putBlocks("PutBlocks", i, stride, src, srcStride, blockLen, n)
}

// GetBlocks is [Remote.GetStrided] for blocks as in [Remote.PutBlocks].
//
// OpenSHMEM: shmem_ibget.
func (r Remote[T]) GetBlocks(i, stride int, dst []T, dstStride, blockLen, n int) {
	r.getBlocks("GetBlocks", i, stride, dst, dstStride, blockLen, n)
}

func (r Remote[T]) putBlocks(call string, i, stride int, src []T, srcStride, blockLen, n int) {
	r.checkLive(call)
	if tracer := r.tracer(); tracer != nil {
		defer tracer.Begin(trace.Put, call, int(r.route.rank), n*blockLen*mem.SizeOf[T]()).End()
	}
	switch {
	case !r.checkBlocks(call, i, stride, len(src), srcStride, blockLen, n):
	case r.block.Direct:
		copyBlocks(r.elements()[i:], stride, src, srcStride, blockLen, n)
	default:
		for k := range n {
			r.put((i+k*stride)*mem.SizeOf[T](), mem.Bytes(src[k*srcStride:][:blockLen]))
		}
	}
}

func (r Remote[T]) getBlocks(call string, i, stride int, dst []T, dstStride, blockLen, n int) {
	r.checkLive(call)
	if tracer := r.tracer(); tracer != nil {
		defer tracer.Begin(trace.Get, call, int(r.route.rank), n*blockLen*mem.SizeOf[T]()).End()
	}
	switch {
	case !r.checkBlocks(call, i, stride, len(dst), dstStride, blockLen, n):
	case r.block.Direct:
		copyBlocks(dst, dstStride, r.elements()[i:], stride, blockLen, n)
	case r.block.PE.Chaos() != nil: // the quiet below would hide a missing one
		for k := range n {
			r.get((i+k*stride)*mem.SizeOf[T](), mem.Bytes(dst[k*dstStride:][:blockLen]))
		}
	default:
		// All the blocks are asked for at once, so that they cost one round trip.
		packed, from := make([]T, n*blockLen), r.target()
		for k := range n {
			r.transport().Get(from.Plus((i+k*stride)*mem.SizeOf[T]()), mem.Bytes(packed[k*blockLen:][:blockLen]), core.NonBlocking)
		}
		r.transport().Quiet(from.Context)
		copyBlocks(dst, dstStride, packed, blockLen, blockLen, n)
	}
}

// checkBlocks checks both sides of a strided transfer, and reports whether it moves anything.
func (s span) checkBlocks(call string, i, stride, localLen, localStride, blockLen, n int) bool {
	pe := s.block.PE
	reach := pe.StridedReach(call, stride, blockLen, n)
	s.checkRange(call, i, reach)
	checkLength(pe, call, "the local slice", localLen, pe.StridedReach(call, localStride, blockLen, n))
	return reach > 0
}

func checkLength(pe *core.PE, call, what string, have, need int) {
	if have < need {
		panic(pe.Faultf(call, "%s has %d elements, and needs %d", what, have, need))
	}
}

func copyBlocks[T any](dst []T, dstStride int, src []T, srcStride, blockLen, n int) {
	if blockLen == 1 {
		for to, from := 0, 0; n > 0; to, from, n = to+dstStride, from+srcStride, n-1 {
			mem.Assign(&dst[to], &src[from])
		}
		return
	}
	if bytes := uintptr(blockLen * mem.SizeOf[T]()); bytes <= mem.WordSize {
		for k := range n {
			mem.CopyShort(mem.Pointer(dst[k*dstStride:][:blockLen]), mem.Pointer(src[k*srcStride:][:blockLen]), bytes)
		}
		return
	}
	for k := range n {
		copy(dst[k*dstStride:][:blockLen], src[k*srcStride:])
	}
}
