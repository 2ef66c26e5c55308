package mem

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestCopyMatchesGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	original := make([]byte, 5<<20)
	for i := range original {
		original[i] = byte(random.Uint32())
	}
	for range 40 { // the ranges are apart in some rounds, and overlap in others
		n := LargeCopy - 200 + random.IntN(5<<19)>>random.IntN(14)
		to, from := random.IntN(len(original)-n), random.IntN(len(original)-n)
		got, want := bytes.Clone(original), bytes.Clone(original)
		Copy(got[to:to+n], got[from:])
		copy(want[to:to+n], want[from:])
		if !bytes.Equal(got, want) {
			t.Fatalf("%d bytes from %d to %d differ", n, from, to)
		}
	}
}

func BenchmarkCopy(b *testing.B) {
	for size := LargeCopy; size <= 256<<20; size *= 4 {
		dst, src := make([]byte, size), bytes.Repeat([]byte{1}, size)
		for name, f := range map[string]func(dst, src []byte){"large": copyLarge, "go": func(dst, src []byte) { copy(dst, src) }} {
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					f(dst, src)
				}
			})
		}
	}
}

func TestShortCopiesMayOverlap(t *testing.T) {
	for n := range 2 * WordSize {
		for to := range 7 {
			got, want := []byte("abcdefghijklmnopqrstuvwxyz"), []byte("abcdefghijklmnopqrstuvwxyz")
			Copy(got[to:], got[3:][:n])
			copy(want[to:], want[3:][:n])
			if string(got) != string(want) {
				t.Errorf("%d bytes to %d: got %s, want %s", n, to, got, want)
			}
		}
	}
}
