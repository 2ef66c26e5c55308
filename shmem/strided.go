package shmem

import (
	"math/bits"

	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
)

// PutStrided stores src[k*srcStride] as element i + k*stride, for k below n.
// It completes like [Remote.Put].
//
// A negative stride walks down from i, and so reverses the elements. A srcStride
// of 0 stores src[0] in all of them. PutStrided panics if n is above 1 and
// stride is 0, or srcStride is negative, as nothing lies before src[0].
//
// OpenSHMEM: shmem_iput.
func (r Remote[T]) PutStrided(i, stride int, src []T, srcStride, n int) {
	r.putBlocks("PutStrided", i, stride, src, srcStride, 1, n)
}

// GetStrided sets dst[k*dstStride] to element i + k*stride, for k below n.
//
// A negative stride walks down from i, and a stride of 0 repeats element i.
// GetStrided panics if n is above 1 and dstStride is below 1.
//
// OpenSHMEM: shmem_iget.
func (r Remote[T]) GetStrided(i, stride int, dst []T, dstStride, n int) {
	r.getBlocks("GetStrided", i, stride, dst, dstStride, 1, n)
}

// PutBlocks is [Remote.PutStrided] for n blocks of blockLen elements each.
// Strides count elements, from one block's start to the next. Blocks must not
// overlap, unless the source's stride is 0. Their own elements are never reversed.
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
	if r.reaches(i) && mem.SizeOf[T]() > 0 && blocksFit(r.n-i, stride, blockLen, n) && blocksFit(len(src), srcStride, blockLen, n) {
		copyBlocks(r.elements()[i:], stride, src, srcStride, blockLen, n)
	} else if s := r.checkBlocks(call, core.Destination, i, stride, len(src), srcStride, blockLen, n); s.Count > 0 || !r.block.Direct {
		r.transport().PutStrided(call, r.target(i*mem.SizeOf[T]()), borrow.Hide(mem.Bytes(src)), s)
	}
}

func (r Remote[T]) getBlocks(call string, i, stride int, dst []T, dstStride, blockLen, n int) {
	if r.reaches(i) && mem.SizeOf[T]() > 0 && blocksFit(r.n-i, stride, blockLen, n) && blocksFit(len(dst), dstStride, blockLen, n) {
		copyBlocks(dst, dstStride, r.elements()[i:], stride, blockLen, n)
	} else if s := r.checkBlocks(call, core.Source, i, stride, len(dst), dstStride, blockLen, n); s.Count > 0 || !r.block.Direct {
		r.transport().GetStrided(call, r.target(i*mem.SizeOf[T]()), borrow.Hide(mem.Bytes(dst)), s)
	}
}

// blocksFit reports whether n blocks make a valid pattern, forward and not empty, within so many elements.
func blocksFit(elements, stride, blockLen, n int) bool {
	high, last := bits.Mul64(uint64(n-1), uint64(stride))
	return n > 0 && blockLen > 0 && stride >= blockLen && elements >= blockLen && high == 0 && last <= uint64(elements-blockLen)
}

// checkBlocks checks both sides of a strided transfer, and returns its layout, which has no blocks if it moves nothing.
func (r Remote[T]) checkBlocks(call string, remote core.Side, i, stride, localLen, localStride, blockLen, n int) core.Strides {
	r.checkLive(call)
	pe, size := r.block.PE, mem.SizeOf[T]()
	lowest, reach := i, pe.StridedReach(call, remote, stride, blockLen, n)
	if stride < 0 && reach > 0 {
		lowest -= reach - blockLen
	}
	r.checkRange(call, lowest, reach)
	checkStrided(pe, call, "the local slice", !remote, localLen, localStride, blockLen, n)
	if reach == 0 || size == 0 {
		return core.Strides{}
	}
	return core.Strides{RemoteStep: stride * size, LocalStep: localStride * size, Block: blockLen * size, Count: n}
}

// checkStrided checks the blocks in a slice of the caller's, which has so many elements.
func checkStrided(pe *core.PE, call, what string, side core.Side, have, stride, blockLen, n int) {
	need := pe.StridedReach(call, side, stride, blockLen, n)
	if stride < 0 && need > blockLen {
		panic(pe.Faultf(call, "%s has the stride %d, and nothing lies before its start", what, stride))
	}
	checkLength(pe, call, what, have, need)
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
