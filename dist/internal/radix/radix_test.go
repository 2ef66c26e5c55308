package radix

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSortAndMerge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		s, mask := make([]int64, r.IntN(2<<r.IntN(18))), r.Uint64()&r.Uint64()>>r.IntN(64)<<r.IntN(64)
		for i := range s {
			s[i] = int64(r.Uint64() & mask)
		}
		want := slices.Sorted(slices.Values(s))
		if order := r.IntN(3); order > 0 && len(s) > 0 {
			copy(s, want)
			if order == 2 {
				slices.Reverse(s)
			}
			for range r.IntN(3) {
				i, j := r.IntN(len(s)), r.IntN(len(s))
				s[i], s[j] = s[j], s[i]
			}
		}
		cut, got := r.IntN(len(s)+1), make([]int64, len(s))
		Sort(s[:cut], func() []int64 { return got[:cut] })
		Sort(s[cut:], func() []int64 { return got[cut:] })
		Merge(got, s[:cut], s[cut:])
		if !slices.Equal(got, want) {
			t.Fatalf("%d elements with mask %x are out of order", len(s), mask)
		}
	})
}

func TestReverseFindsARiseAnywhere(t *testing.T) {
	for n := 1; n < 20; n++ {
		for rise := range n {
			src, dst := make([]int, n), make([]int, n)
			for i := range src {
				src[i] = 2*n - i + 2*oneIf(i >= rise)
			}
			ascends := Reverse(dst, src)
			slices.Reverse(src)
			if ascends != (rise == 0) || !slices.Equal(dst, src) {
				t.Errorf("got %v and %t, want %v", dst, ascends, src)
			}
		}
	}
}
