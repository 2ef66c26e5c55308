package mem

import (
	"bytes"
	"testing"

	"golang.org/x/sys/cpu"
)

func TestVectorCopiesAtEveryAlignment(t *testing.T) {
	src := make([]byte, 1024)
	for i := range src {
		src[i] = byte(i%251 + 1)
	}
	for _, kernel := range []struct {
		copy   func(dst, src *byte, n int)
		usable bool
	}{{copyString, true}, {copyAVX2, cpu.X86.HasAVX2}, {copyAVX512, cpu.X86.HasAVX512F}} {
		for n := 320; kernel.usable && n < 640; n++ {
			for at := range 65 {
				got, want := make([]byte, 1024), make([]byte, 1024)
				kernel.copy(&got[at], &src[7], n)
				copy(want[at:], src[7:][:n])
				if !bytes.Equal(got, want) {
					t.Fatalf("%d bytes to offset %d differ", n, at)
				}
			}
		}
	}
}
