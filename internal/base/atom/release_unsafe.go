package atom

import (
	"sync/atomic"
	"unsafe"

	"github.com/farside/farside/internal/base/race"
)

// StoreRelease32 stores v after all earlier accesses. Unlike an atomic Store
// it lets later loads go ahead while the store waits for its cache line.
func StoreRelease32(word *atomic.Uint32, v uint32) {
	if StronglyOrdered && !race.Enabled {
		*(*uint32)(unsafe.Pointer(word)) = v
	} else {
		word.Store(v)
	}
}

// StoreRelease64 is StoreRelease32 for a 64-bit word.
func StoreRelease64(word *atomic.Uint64, v uint64) {
	if StronglyOrdered && !race.Enabled {
		*(*uint64)(unsafe.Pointer(word)) = v
	} else {
		word.Store(v)
	}
}
