package shmem_test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// splitAtRandom splits a team whose members are the given PEs, and returns the caller's part and its PEs.
func splitAtRandom(pe *shmem.PE, team *shmem.Team, ranks []int, seed int) (*shmem.Team, []int) {
	r, colors, keys := rand.New(rand.NewPCG(uint64(seed), 0)), map[int]int{}, map[int]int{}
	for _, rank := range ranks {
		colors[rank] = []int{-1, 0, math.MaxInt, 7, 7, 7, 7, 7, 7, 7}[r.IntN(10)]
		keys[rank] = []int{math.MinInt, -1, 0, 3, math.MaxInt}[r.IntN(5)]
	}
	color := colors[pe.Rank()]
	want := slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return colors[rank] != color || color < 0 })
	slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return must.Get(team.Split(color, keys[pe.Rank()])), want
}

// checkOrder checks all that depends on the order of a team's members, with n elements from each.
func checkOrder(t *testing.T, pe *shmem.PE, team *shmem.Team, ranks []int, n int) {
	me := slices.Index(ranks, pe.Rank())
	equal(t, pe, "Rank", team.Rank(), me)
	if team == nil {
		return
	}
	for rank := range pe.Size() {
		equal(t, pe, "Translate", pe.World().Translate(rank, team), slices.Index(ranks, rank))
	}
	equalSlices(t, pe, "Gather", shmem.Gather(team, pe.Rank()), ranks)

	var all []int
	out, before, joined := make([][]int, len(ranks)), 0, 0
	for member, rank := range ranks {
		all, out[member], joined = append(all, noise[int](n+rank, rank)...), noise[int](n, pe.Rank(), rank), joined*10+rank+1
		if member < me {
			before += rank
		}
	}
	equalSlices(t, pe, "Collect", shmem.Collect(team, noise[int](n+pe.Rank(), pe.Rank())), all)
	for member, in := range shmem.Exchange(team, out) {
		equalSlices(t, pe, "Exchange", in, noise[int](n, ranks[member], pe.Rank()))
	}
	data := noise[int](n, pe.Rank())
	shmem.Broadcast(team, len(ranks)/2, data, data)
	equalSlices(t, pe, "Broadcast", data, noise[int](n, ranks[len(ranks)/2]))
	shmem.ExclusiveScan(team, shmem.OpSum, data, slices.Repeat([]int{pe.Rank()}, n))
	equal(t, pe, "ExclusiveScan", data[n-1], before)

	type digits struct{ value, scale int }
	numbers := slices.Repeat([]digits{{pe.Rank() + 1, 10}}, n)
	shmem.ReduceFunc(team, func(a, b digits) digits { return digits{a.value*b.scale + b.value, a.scale * b.scale} }, numbers, numbers)
	equal(t, pe, "ReduceFunc", numbers[n-1].value, joined)
}

func TestSplitByColorMatchesAModel(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		eachSize(t, []int{1, 2, 5, 9}, func(t *testing.T, size int) {
			tr.run(t, size, func(pe *shmem.PE) {
				a, world := allocWith(pe, pe.Rank()), shmem.Gather(pe.World(), pe.Rank())
				for seed, n := range []int{1, 1, 1, 300, 300, 20000} {
					team, ranks := splitAtRandom(pe, pe.World(), world, seed)
					checkOrder(t, pe, team, ranks, n)
					if team == nil {
						continue
					}
					c := team.NewContext()
					for member, rank := range ranks {
						equal(t, pe, "OnTeam", a.OnTeam(team, member).At(0), rank)
						equal(t, pe, "OnContext", a.OnContext(c, member).At(0), rank)
					}
					child, childRanks := splitAtRandom(pe, team, ranks, seed+100)
					checkOrder(t, pe, child, childRanks, 1)
					backwards := must.Get(team.SplitStrided(len(ranks)-1, -1, len(ranks)))
					slices.Reverse(ranks)
					checkOrder(t, pe, backwards, ranks, 1)
					backwards.Destroy()
					child.Destroy()
					team.Destroy()
				}
			})
		})
	})
}

func TestFirstError(t *testing.T) {
	oneSided(t, []int{4}, func(t *testing.T, pe *shmem.PE) {
		backwards := must.Get(pe.World().Split(0, -pe.Rank()))
		equal(t, pe, "with no error", shmem.FirstError(backwards, nil), nil)
		var own error
		if pe.Rank() == 1 || pe.Rank() == 2 {
			own = fmt.Errorf("part %d: %w", pe.Rank(), syscall.ENOENT)
		}
		err, want := shmem.FirstError(backwards, own), fmt.Sprintf("shmem: PE %d: FirstError: on PE 2: part 2: no such file or directory", pe.Rank())
		if own != nil {
			want = own.Error()
		}
		equal(t, pe, "the text", fmt.Sprint(err), want)
		equal(t, pe, "errors.Is", errors.Is(err, fs.ErrNotExist), true)
	})
}
