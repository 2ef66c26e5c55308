package mem

import "sync/atomic"

// storesAreOrdered says that a plain store is a release store, as the
// processor and the compiler both keep stores in program order.
const storesAreOrdered = true

// FullFence orders all earlier accesses before all later ones.
func FullFence() {
	var scratch uint32
	atomic.AddUint32(&scratch, 0) // a locked instruction is cheaper than MFENCE
}

// StoreFence orders earlier stores before later stores.
func StoreFence() {}

// Relax tells the processor that this is a spin loop.
func Relax()
