package atom

import "sync/atomic"

// StronglyOrdered says that the processor makes each load acquire, each store
// release, and each read-modify-write a full fence.
const StronglyOrdered = true

// Nothing writes here, so the line stays in every core's cache.
var idle struct {
	_    [64]byte
	word uint32
	_    [60]byte
}

// restrainCompiler keeps the compiler from moving, merging or dropping accesses
// across it, for the price of one load. Without it the compiler deletes a store
// that a later one overwrites, such as the first of a sequence lock.
func restrainCompiler() { atomic.LoadUint32(&idle.word) }

func peek[T any](p *T) T {
	v := *p
	restrainCompiler()
	return v
}

func poke[T any](p *T, v T) {
	restrainCompiler()
	*p = v
}

// AcquireFence orders earlier loads before later accesses.
func AcquireFence() { restrainCompiler() }

// ReleaseFence orders earlier accesses before later stores.
func ReleaseFence() { restrainCompiler() }

// StoreStoreFence orders earlier stores before later stores.
func StoreStoreFence() { restrainCompiler() }

// FullFence orders all earlier accesses before all later ones.
func FullFence() {
	var scratch uint32
	atomic.AddUint32(&scratch, 0) // a locked instruction is cheaper than MFENCE
}

// StoreFence orders earlier stores before later stores.
func StoreFence() {}

// Relax tells the processor that this is a spin loop.
func Relax()
