package heap

import (
	"embed"
	"math/bits"
	"reflect"
	"sync/atomic"
)

// A call into Go takes as long as the rest of an allocation. So the generator translates allocator.go and warm.go
// to C, and the C library runs them on this package's own records. Package gen/toc says what they may contain.

// Sources has the files that are Translated, and those that declare what they use.
//
//go:embed allocator.go warm.go heap.go slab.go translated.go translated_unsafe.go
var Sources embed.FS

// Translated names the files that C runs too.
func Translated() []string { return []string{"allocator.go", "warm.go"} }

// SharedTypes returns the structures that those use.
func SharedTypes() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[Arena](), reflect.TypeFor[Extent](), reflect.TypeFor[Spot](), reflect.TypeFor[allocator]()}
}

// SparseFrom is the size from which C must leave zeroing and moving to the Heap.
const SparseFrom = sparseFrom

// Lend says whether a binding may run the translated functions, while no method of h runs.
func (h *Heap) Lend(may bool) { h.isLent = may }

// C has these instructions under the same names, in capi/src/memory/allocator.h.

func highestBit(word uint64) int                 { return bits.Len64(word) - 1 }
func lowestBit(word uint64) int                  { return bits.TrailingZeros64(word) }
func load(word *int64) int64                     { return atomic.LoadInt64(word) }
func loadBits(word *uint64) uint64               { return atomic.LoadUint64(word) }
func setBits(word *uint64, mask uint64)          { atomic.OrUint64(word, mask) }
func clearBits(word *uint64, mask uint64) uint64 { return atomic.AndUint64(word, ^mask) }
