package shmem_test

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// A triplet is the arguments of a strided split.
type triplet struct{ start, stride, size int }

func (s triplet) of(parent *shmem.Team) (*shmem.Team, error) {
	return parent.SplitStrided(s.start, s.stride, s.size)
}

// triplets draws valid splits of a team, and favours large ones.
func triplets(parent int) *rapid.Generator[triplet] {
	return rapid.Custom(func(t *rapid.T) triplet {
		stride := rapid.SampledFrom([]int{1, 1, 1, 2, 3}).Draw(t, "stride")
		first := rapid.IntRange(0, (parent-1)/3).Draw(t, "first")
		most := (parent-1-first)/stride + 1
		size := most - rapid.IntRange(0, most/3).Draw(t, "fewer")
		if rapid.Bool().Draw(t, "reversed") {
			return triplet{first + (size-1)*stride, -stride, size}
		}
		return triplet{first, stride, size}
	})
}

// checkTeam compares a team with the world ranks of its members.
func checkTeam(t testing.TB, pe *shmem.PE, team *shmem.Team, members []int) {
	equal(t, pe, "Rank", team.Rank(), slices.Index(members, pe.Rank()))
	if team == nil {
		equalSlices(t, pe, "a nil team's size and translations",
			[]int{team.Size(), team.Translate(0, pe.World()), pe.World().Translate(0, team)}, []int{-1, -1, -1})
		return
	}
	equal(t, pe, "Size", team.Size(), len(members))
	equalSlices(t, pe, "members", shmem.Gather(team, pe.Rank()), members)
	for member, rank := range slices.Concat([]int{-1}, members, []int{-1}) {
		equal(t, pe, "Translate to the world", team.Translate(member-1, pe.World()), rank)
	}
	for rank := range pe.Size() {
		equal(t, pe, "Translate from the world", pe.World().Translate(rank, team), slices.Index(members, rank))
	}
}

func ranks(n int) []int { return perMember(n, func(rank int) int { return rank }) }

func TestWorldAndHost(t *testing.T) {
	eachSize(t, sizes, func(t *testing.T, size int) {
		run(t, size, func(pe *shmem.PE) {
			equal(t, pe, "Size", pe.Size(), size)
			checkTeam(t, pe, pe.World(), ranks(size))
			a := alloc[int](pe, 1)
			checkTeam(t, pe, pe.Host(), slices.DeleteFunc(ranks(size), func(rank int) bool {
				_, near := a.On(rank).Direct()
				return !near
			}))
		})
	})
}

func TestNestedSplitsMatchAModel(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		size := rapid.IntRange(1, 20).Draw(rt, "PEs")
		var splits []triplet
		members := [][]int{ranks(size)}
		for depth := range 4 {
			s := triplets(len(members[depth])).Draw(rt, "split")
			splits = append(splits, s)
			members = append(members, perMember(s.size, func(i int) int { return members[depth][s.start+i*s.stride] }))
		}
		run(property{t, rt}, size, func(pe *shmem.PE) {
			team := pe.World()
			for depth := 0; depth < len(splits) && team != nil; depth++ {
				child := must.Get(splits[depth].of(team))
				if depth > 0 { // a child outlives its parent
					team.Destroy()
				}
				team = child
				checkTeam(property{t, rt}, pe, team, members[depth+1])
			}
			team.Destroy()
		})
	})
}

func TestSplitOfOneIgnoresItsStride(t *testing.T) {
	run(t, 3, func(pe *shmem.PE) {
		for _, stride := range []int{0, 13, -13, math.MinInt} {
			checkTeam(t, pe, must.Get(pe.World().SplitStrided(1, stride, 1)), []int{1})
		}
	})
}

func TestSplit2D(t *testing.T) {
	eachSize(t, []int{1, 2, 7, 12}, func(t *testing.T, size int) {
		run(t, size, func(pe *shmem.PE) {
			reversed := must.Get(pe.World().SplitStrided(size-1, -1, size))
			for _, length := range []int{1, 2, 3, 5, size, size + 1, math.MaxInt} {
				var inRow, inColumn []int
				for member := range size {
					if member/length == reversed.Rank()/length {
						inRow = append(inRow, size-1-member)
					}
					if member%length == reversed.Rank()%length {
						inColumn = append(inColumn, size-1-member)
					}
				}
				row, column, err := reversed.Split2D(length)
				if err != nil {
					t.Fatal(err)
				}
				checkTeam(t, pe, row, inRow)
				checkTeam(t, pe, column, inColumn)
				row.Destroy()
				column.Destroy()
			}
		})
	})
}

func TestBadSplitsFailOnEveryPE(t *testing.T) {
	run(t, 4, func(pe *shmem.PE) {
		for _, s := range []triplet{
			{-1, 1, 2}, {4, 1, 1}, {0, 1, 0}, {0, 1, -1}, {0, 1, 5}, {0, 0, 2}, {1, 2, 3}, {1, -1, 3}, {0, math.MinInt, 3}, {0, 1, math.MinInt},
		} {
			team, err := s.of(pe.World())
			equal(t, pe, "team", team, nil)
			equal(t, pe, "error", fmt.Sprint(err), fmt.Sprintf(
				"shmem: PE %d: SplitStrided: start %d, stride %d and size %d do not name distinct members of a team of 4",
				pe.Rank(), s.start, s.stride, s.size))
		}
		_, _, err := pe.World().Split2D(0)
		equal(t, pe, "error", fmt.Sprint(err), fmt.Sprintf("shmem: PE %d: Split2D: the row length 0 is not positive", pe.Rank()))
		checkTeam(t, pe, must.Get(pe.World().SplitStrided(3, -2, 2)), []int{3, 1})
	})
}

func TestTwentyThousandLiveTeams(t *testing.T) {
	run(t, 2, func(pe *shmem.PE) {
		teams := perMember(scaled(20000), func(i int) *shmem.Team { return must.Get(pe.World().SplitStrided(i%2, 1-i%2*2, 2)) })
		for i, team := range teams {
			var got [1]int
			shmem.Broadcast(team, 0, got[:], []int{2*i + pe.Rank()})
			equal(t, pe, "broadcast", got[0], 2*i+i%2)
			if i%3 != 0 { // Finalize gets the rest
				team.Destroy()
			}
		}
	})
}

// memoryHeld returns the bytes of live Go objects, and of shared pages in use.
func memoryHeld() (private, shared int) {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	_, line, _ := strings.Cut(string(must.Get(os.ReadFile("/proc/self/status"))), "RssShmem:")
	must.Get(fmt.Sscan(line, &shared))
	return int(stats.HeapAlloc), shared << 10
}

// The network's pool of buffers would blur this.
func TestCreatingAndDestroyingDoesNotGrowMemory(t *testing.T) {
	runOnOneHost(t, 2, func(pe *shmem.PE) {
		data := make([]int, 200)
		churn := func(rounds int) (private, shared int) {
			for i := range rounds {
				team := must.Get(pe.World().SplitStrided(i%2, 1-i%2*2, 2))
				shmem.Reduce(team, shmem.OpSum, data, data)
				team.NewContext().Destroy()
				team.Destroy()
				must.Get(shmem.NewLock(pe)).Free()
				alloc[int](pe, i%500).Free()
			}
			private, shared = memoryHeld()
			pe.Barrier()
			return private, shared
		}
		private, shared := churn(100)
		laterPrivate, laterShared := churn(scaled(5000))
		if laterPrivate-private > 128<<10 || laterShared-shared > 128<<10 {
			t.Errorf("Go's heap grew by %d bytes, and shared memory by %d", laterPrivate-private, laterShared-shared)
		}
	})
}
