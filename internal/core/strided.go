package core

import "math"

// Strides lays out a transfer of Count blocks, in bytes. RemoteStep may be negative, and the source's step may be zero.
type Strides struct{ RemoteStep, LocalStep, Block, Count int }

// Remote returns where block i lies on the target.
func (s Strides) Remote(first Target, i int) Target { return first.Plus(i * s.RemoteStep) }

// Local returns block i of the caller's buffer.
func (s Strides) Local(buffer []byte, i int) []byte { return buffer[i*s.LocalStep:][:s.Block] }

// A Side is the end of a transfer that a stride belongs to.
type Side bool

// A Source may repeat one block, with a stride of zero. A Destination may not.
const (
	Source      Side = false
	Destination Side = true
)

// StridedReach returns how many elements lie from the start of the lowest of n
// blocks to the end of the highest. It panics if they do not make a valid pattern.
func (pe *PE) StridedReach(call string, side Side, stride, blockLen, n int) int {
	distance := uint(max(stride, -stride)) // also for the least int
	switch {
	case n < 0 || blockLen < 0:
		panic(pe.Faultf(call, "the count %d is negative", min(n, blockLen)))
	case n == 0 || blockLen == 0:
		return 0
	case n == 1 || stride == 0 && side == Source:
		return blockLen
	case distance < uint(blockLen):
		panic(pe.Faultf(call, "the stride is %d, so blocks of length %d overlap", stride, blockLen))
	case uint(n-1) > uint(math.MaxInt-blockLen)/distance:
		panic(pe.Faultf(call, "%d strides of %d elements overflow", n, stride))
	}
	return (n-1)*int(distance) + blockLen
}
