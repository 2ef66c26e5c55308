package dist

import "github.com/farside/farside/shmem"

// Block returns the caller's even share of n things, from lo up to hi. The shares follow each other in the order of ranks,
// and the first members have one more than the others. [Load] shares a slice in this way at another job size, and so does [Sort].
//
// Block is not collective. It panics if n is negative.
func Block(t *shmem.Team, n int) (lo, hi int) {
	c := callOn(t, "dist.Block")
	if n < 0 {
		panic(c.Faultf("the number of things, %d, is negative", n))
	}
	return c.ShareStart(n, c.Rank()), c.ShareStart(n, c.Rank()+1)
}
