package dist_test

import (
	"math"
	"testing"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

func TestBlockSharesEvenly(t *testing.T) {
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		const third = math.MaxInt / 3
		for n, cuts := range map[int][]int{0: {0, 0, 0, 0}, 2: {0, 1, 2, 2}, 7: {0, 3, 5, 7}, math.MaxInt: {0, third + 1, 2*third + 1, math.MaxInt}} {
			lo, hi := dist.Block(pe.World(), n)
			check("share", []int{lo, hi}, cuts[pe.Rank():][:2])
		}
	})
	layout{Size: 1}.wantFailure(t, `dist.Block: the number of things, -1, is negative .*`, func(pe *shmem.PE) { dist.Block(pe.World(), -1) })
}
