package core

import "math"

// Strides lays out a transfer of Count blocks, in bytes.
type Strides struct{ RemoteStep, LocalStep, Block, Count int }

// Remote returns where block i lies on the target.
func (s Strides) Remote(first Target, i int) Target { return first.Plus(i * s.RemoteStep) }

// Local returns block i of the caller's buffer.
func (s Strides) Local(buffer []byte, i int) []byte { return buffer[i*s.LocalStep:][:s.Block] }

// StridedReach returns how many elements lie from the start of the first of n
// blocks to the end of the last. It panics if they do not make a valid pattern.
func (pe *PE) StridedReach(call string, stride, blockLen, n int) int {
	switch {
	case n < 0 || blockLen < 0:
		panic(pe.Faultf(call, "the count %d is negative", min(n, blockLen)))
	case n == 0 || blockLen == 0:
		return 0
	case stride < blockLen:
		panic(pe.Faultf(call, "the stride %d is less than %d", stride, blockLen))
	case n-1 > (math.MaxInt-blockLen)/stride:
		panic(pe.Faultf(call, "%d strides of %d elements overflow", n, stride))
	}
	return (n-1)*stride + blockLen
}
