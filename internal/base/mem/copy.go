package mem

import (
	"runtime"

	"github.com/farside/farside/internal/base/race"
)

// LargeCopy is the size from which Copy may beat Go's copy.
const LargeCopy = 4 << 10

// Copy is Go's copy, tuned for large sizes. It moves a lone word of 1, 2, 4 or 8 bytes with one load and one store.
func Copy(dst, src []byte) {
	switch n := min(len(dst), len(src)); {
	case n <= WordSize:
		CopyShort(Pointer(dst), Pointer(src), uintptr(n))
	case n >= LargeCopy && !race.Enabled: // the race detector does not see assembly
		copyLarge(dst[:n], src[:n])
	default:
		copy(dst, src)
	}
}

// Append is Go's append by Copy, for a slice that has the capacity.
func Append(b, more []byte) []byte {
	Copy(b[len(b):len(b)+len(more)], more)
	return b[:len(b)+len(more)]
}

// FaultAround is how much of a file Linux maps when a process first reads a page of it. A first write maps only that page.
const FaultAround = 64 << 10

// CopyToPeer is Copy to memory that another process has probably touched, and this one may not have.
func CopyToPeer(dst, src []byte) {
	if n := min(len(dst), len(src)); n >= FaultAround/4 && !race.Enabled {
		seen := dst[n-1]
		for i := 0; i < n; i += FaultAround {
			seen |= dst[i]
		}
		runtime.KeepAlive(seen)
	}
	Copy(dst, src)
}
