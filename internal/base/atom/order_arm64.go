package atom

// StronglyOrdered says that the processor makes each load acquire, each store
// release, and each read-modify-write a full fence.
const StronglyOrdered = false

// A call is all that restrains the compiler here without restraining the processor.

//go:noinline
func peek[T any](p *T) T { return *p }

//go:noinline
func poke[T any](p *T, v T) { *p = v }

// AcquireFence orders earlier loads before later accesses.
func AcquireFence()

// ReleaseFence orders earlier accesses before later stores.
func ReleaseFence() { FullFence() }

// StoreStoreFence orders earlier stores before later stores.
func StoreStoreFence() { StoreFence() }

// FullFence orders all earlier accesses before all later ones.
func FullFence()

// StoreFence orders earlier stores before later stores.
func StoreFence()

// Relax tells the processor that this is a spin loop.
func Relax()
