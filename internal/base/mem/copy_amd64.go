package mem

import (
	"golang.org/x/sys/cpu"

	"github.com/farside/farside/internal/base/race"
)

// On AMD processors the string instruction behind Go's copy runs at half the
// speed of a vector loop once the data outgrows the second-level cache. It wins
// again past the third level, where it need not read what it overwrites.
var vectorsWin = cpu.X86.HasAVX2 && vendorPrefix() == 'A'|'u'<<8|'t'<<16|'h'<<24

const (
	vectorStep     = 128
	vectorsWinUpTo = 8 << 20
	// Assembly cannot be preempted, so it gets this much at a time.
	vectorBatch = 1 << 20
)

func copyLarge(dst, src []byte) {
	if !vectorsWin || race.Enabled || len(dst) > vectorsWinUpTo || Overlap(dst, src) {
		copy(dst, src)
		return
	}
	done := copy(dst[:-Address(dst)%vectorStep], src)
	for len(dst)-done >= vectorStep {
		n := min((len(dst)-done)&^(vectorStep-1), vectorBatch)
		copyVectors(&dst[done], &src[done], n)
		done += n
	}
	copy(dst[done:], src[done:])
}

// copyVectors copies a positive multiple of vectorStep bytes to an aligned dst.
//
//go:noescape
func copyVectors(dst, src *byte, n int)

// vendorPrefix returns the first four letters of the processor's vendor.
func vendorPrefix() uint32
