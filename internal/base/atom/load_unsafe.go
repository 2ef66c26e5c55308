package atom

import (
	"sync/atomic"
	"unsafe"

	"github.com/farside/farside/internal/base/race"
)

// Load is sequentially consistent. On both processors that is also the cheapest acquiring load.
func Load[T Value](p *T) T {
	return inlineStep(func() T {
		switch size := unsafe.Sizeof(*p); {
		case size == 8:
			return cast[T](atomic.LoadUint64(as[uint64](p)))
		case size == 4:
			return cast[T](atomic.LoadUint32(as[uint32](p)))
		case StronglyOrdered && !race.Enabled:
			return peek(p)
		default:
			return FromBits[T](loadNarrow(unsafe.Pointer(p), size))
		}
	})
}

// LoadOpaque is a load that the compiler must make, and that orders nothing.
func LoadOpaque[T Value](p *T) T {
	if StronglyOrdered || race.Enabled {
		return Load(p)
	}
	return peek(p)
}

// Store is sequentially consistent.
func Store[T Value](p *T, v T) {
	if StronglyOrdered {
		Swap(p, v) // which is how amd64 fences a store
	} else {
		storeOrdered(p, v)
	}
}

// StoreRelease stores v after all earlier accesses.
func StoreRelease[T Value](p *T, v T) {
	if StronglyOrdered && !race.Enabled {
		poke(p, v)
	} else {
		storeOrdered(p, v)
	}
}

// StoreOpaque is a store that the compiler must make, and that orders nothing.
func StoreOpaque[T Value](p *T, v T) {
	if race.Enabled {
		storeOrdered(p, v)
	} else {
		poke(p, v)
	}
}

func storeOrdered[T Value](p *T, v T) {
	inlineStep(func() T {
		switch size := unsafe.Sizeof(v); size {
		case 8:
			atomic.StoreUint64(as[uint64](p), cast[uint64](v))
		case 4:
			atomic.StoreUint32(as[uint32](p), cast[uint32](v))
		default:
			storeNarrow(unsafe.Pointer(p), size, Bits(v))
		}
		return v
	})
}
