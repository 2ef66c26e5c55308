package mem

const storesAreOrdered = false

// FullFence orders all earlier accesses before all later ones.
func FullFence()

// StoreFence orders earlier stores before later stores.
func StoreFence()

// Relax tells the processor that this is a spin loop.
func Relax()
