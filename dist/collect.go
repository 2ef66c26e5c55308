package dist

import (
	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// Collect returns copies of all members' values, in the order of their ranks, on every member. It is collective.
//
// A value is whatever a message may be, and the members may bring different numbers of them. Collect panics for any other type,
// or if the members' types differ. The result's strings share their memory, so to keep one keeps all.
func Collect[T any](t *shmem.Team, values []T) []T {
	c, plan := beginWithElements[T](t, "dist.Collect", nil), codec.For[T]()
	if plan.IsPlain() {
		return distcore.Join(c, values, c.Sum(len(values)))
	}
	all, encoded := make([]T, c.Sum(len(values))), codec.AppendAll(plan, nil, values)
	if n := codec.DecodeAll(plan, all, distcore.Join(c, encoded, c.Sum(len(encoded)))); n < len(all) {
		panic(c.Faultf("value %d of %d is cut short", n, len(all)))
	}
	return all
}
