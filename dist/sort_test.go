package dist_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

var keyShapes = []struct {
	name string
	key  func(r *rand.Rand, i int) uint64
}{
	{"random", func(r *rand.Rand, _ int) uint64 { return r.Uint64() }},
	{"small", func(r *rand.Rand, _ int) uint64 { return r.Uint64N(5000) - 100 }},
	{"few", func(r *rand.Rand, _ int) uint64 { return r.Uint64N(16) * 0x123456789abcdef1 }},
	{"skewed", func(r *rand.Rand, _ int) uint64 { return r.Uint64() >> r.IntN(64) }},
	{"equal", func(*rand.Rand, int) uint64 { return 7 }},
	{"sorted", func(_ *rand.Rand, i int) uint64 { return uint64(i) }},
	{"reversed", func(_ *rand.Rand, i int) uint64 { return uint64(1<<30 - i) }},
	{"reversed with ties", func(_ *rand.Rand, i int) uint64 { return uint64(1<<30-i) / 7 }},
	{"nearly reversed", func(r *rand.Rand, i int) uint64 { return uint64(1<<30 - i - r.IntN(1000)/999*(r.IntN(2*i+1)-i)) }},
	{"jittered", func(r *rand.Rand, i int) uint64 { return uint64(i + r.IntN(12)) }},
	{"organ pipe", func(_ *rand.Rand, i int) uint64 { return uint64(min(i%4000, 4000-i%4000)) }},
	{"nearly", func(r *rand.Rand, i int) uint64 { return uint64(i + r.IntN(1000)/999*(r.IntN(2*i+1)-i)) }},
}

func sortsLikeSlices[T any](t *testing.T, most int, valueOf func(uint64) T, compare func(a, b T) int, sort func(*shmem.Team, []T) []T) {
	rapid.Check(t, func(t *rapid.T) {
		l, r := layouts.Draw(t, "layout"), randomFor(rapid.Uint64().Draw(t, "seed"), 0)
		inputs, runs := make([][]T, l.Size), make([][]T, l.Size)
		shape, at := keyShapes[r.IntN(len(keyShapes))], 0
		for rank := range inputs {
			for range []int{0, r.IntN(4), r.IntN(most), most}[r.IntN(4)] {
				inputs[rank], at = append(inputs[rank], valueOf(shape.key(r, at))), at+1
			}
		}
		want := slices.Concat(inputs...)
		slices.SortFunc(want, compare)
		l.run(t, func(pe *shmem.PE) { runs[pe.Rank()] = sort(pe.World(), inputs[pe.Rank()]) })
		for rank, run := range runs {
			if len(run) != (len(want)+l.Size-1-rank)/l.Size {
				t.Fatalf("%s: PE %d has %d of %d elements", shape.name, rank, len(run), len(want))
			}
		}
		if slices.CompareFunc(slices.Concat(runs...), want, compare) != 0 {
			t.Fatalf("%s: the runs differ from the sorted whole", shape.name)
		}
	})
}

func sortsOrdered[T cmp.Ordered](t *testing.T, valueOf func(uint64) T) {
	sortsLikeSlices(t, 1500, valueOf, cmp.Compare[T], dist.Sort[T])
}

func TestSortIsLikeSlicesSort(t *testing.T) {
	special := []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), -1}
	sortsOrdered(t, func(k uint64) uint64 { return k })
	sortsOrdered(t, func(k uint64) time.Duration { return time.Duration(k) })
	sortsOrdered(t, func(k uint64) int32 { return int32(k) })
	sortsOrdered(t, func(k uint64) uint16 { return uint16(k) })
	sortsOrdered(t, func(k uint64) int8 { return int8(k) })
	sortsOrdered(t, math.Float64frombits)
	ascending := 0.0
	sortsOrdered(t, func(uint64) float64 { ascending++; return ascending })
	sortsOrdered(t, func(k uint64) float64 { return []float64{float64(k), math.NaN()}[k%997/996] })
	sortsOrdered(t, func(k uint64) float32 { return math.Float32frombits(uint32(k)) })
	sortsOrdered(t, func(k uint64) float64 { return special[k%7] })
	sortsOrdered(t, func(k uint64) float32 { return float32(special[k%7]) })
	sortsOrdered(t, func(k uint64) string { return fmt.Sprint(k)[1:] })
	sortsOrdered(t, func(k uint64) string { return fmt.Sprintf("%020d%*s", k, k%200/199*(k%17_000), "") })
}

func TestSortFuncCarriesStringsAndSlices(t *testing.T) {
	type row struct {
		name  string
		marks []uint16
	}
	compare := func(a, b row) int { return cmp.Or(cmp.Compare(b.name, a.name), slices.Compare(a.marks, b.marks)) }
	sortsLikeSlices(t, 2000, func(k uint64) row { return row{fmt.Sprint(k % 50), slices.Repeat([]uint16{uint16(k)}, int(k%3))} }, compare,
		func(t *shmem.Team, s []row) []row { return dist.SortFunc(t, s, compare) })
}

func TestSortOfLongSlices(t *testing.T) {
	for _, shape := range keyShapes {
		all, r := make([]int64, 200_000), randomFor(1, 0)
		for i := range all {
			all[i] = int64(shape.key(r, i))
		}
		want, half := slices.Sorted(slices.Values(all)), len(all)/2
		layout{Size: 2}.run(t, func(pe *shmem.PE) {
			check(shape.name, slices.Equal(dist.Sort(pe.World(), all[pe.Rank()*half:][:half]), want[pe.Rank()*half:][:half]), true)
		})
	}
}

// Sort checks reversed input piece by piece as it moves it, so a pair in the wrong order may lie across any seam.
func TestSortFindsOneRiseInReversedInput(t *testing.T) {
	type wide struct { // so that a piece has eight
		key  int
		load [2047]int
	}
	compare := func(a, b wide) int { return a.key - b.key }
	for _, lengths := range [][]int{{17, 17}, {0, 25, 10}, {19, 18, 18}, {5, 5, 5, 5, 5}} {
		layout{Size: len(lengths)}.run(t, func(pe *shmem.PE) {
			before, total := 0, 0
			for rank, length := range lengths {
				total += length
				if rank < pe.Rank() {
					before = total
				}
			}
			s := make([]wide, lengths[pe.Rank()])
			for rise := range total {
				keys := make([]int, total)
				for i := range keys {
					keys[i] = total - 1 - i
				}
				keys[max(rise-1, 0)], keys[rise] = keys[rise], keys[max(rise-1, 0)]
				for i := range s {
					s[i].key, s[i].load[0] = keys[before+i], keys[before+i]
				}
				run, start := dist.SortFunc(pe.World(), s, compare), total/pe.Size()*pe.Rank()+min(total%pe.Size(), pe.Rank())
				check("length", len(run), (total+pe.Size()-1-pe.Rank())/pe.Size())
				for i := range run {
					check("element", [2]int{run[i].key, run[i].load[0]}, [2]int{start + i, start + i})
				}
			}
		})
	}
}

func TestSortOfLongReversedStrings(t *testing.T) {
	for _, l := range []layout{{Size: 1}, {Size: 2}, {Size: 3}, {Size: 5, Hosts: 2}} {
		for _, n := range []int{60_000, 60_001} {
			want := make([]string, n)
			for i := range want {
				want[i] = strconv.Itoa(100_000 + i)
			}
			all, runs := slices.Clone(want), make([][]string, l.Size)
			slices.Reverse(all)
			l.run(t, func(pe *shmem.PE) {
				runs[pe.Rank()] = dist.Sort(pe.World(), all[n*pe.Rank()/l.Size:n*(pe.Rank()+1)/l.Size])
			})
			if !slices.Equal(slices.Concat(runs...), want) {
				t.Errorf("%d strings on %d PEs are out of order", n, l.Size)
			}
		}
	}
}

func TestSortAndLinesOnATeam(t *testing.T) {
	path := writeText(t.TempDir()+"/text", "d\nb\nc\na\n")
	layout{Size: 4, Hosts: 2}.run(t, func(pe *shmem.PE) {
		team, err := pe.World().SplitStrided(1, 2, 2)
		must.Do(err)
		if team == nil {
			return
		}
		var lines []string
		must.Do(dist.Lines(team, []string{path}, func(line string) error {
			lines = append(lines, line)
			return nil
		}))
		check("run", dist.Sort(team, lines), [][]string{{"a", "b"}, {"c", "d"}}[team.Rank()])
	})
}

func TestSortFuncLosesNothingWithoutAnOrder(t *testing.T) {
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		r := randomFor(1, pe.Rank())
		run := dist.SortFunc(pe.World(), r.Perm(500), func(_, _ int) int { return r.IntN(3) - 1 })
		check("elements", shmem.ReduceValue(pe.World(), shmem.OpSum, len(run)), 1500)
	})
}

func TestSortMisuse(t *testing.T) {
	l := layout{Size: 2}
	l.wantFailure(t, `dist.SortFunc: .*\*int.*`, func(pe *shmem.PE) { dist.SortFunc(pe.World(), nil, func(_, _ *int) int { return 0 }) })
	l.wantFailure(t, `dist.SortFunc: compare is nil.*`, func(pe *shmem.PE) { dist.SortFunc[int](pe.World(), nil, nil) })
	l.wantFailure(t, `dist.Sort: element types differ: .*`, func(pe *shmem.PE) {
		if pe.Rank() == 0 {
			dist.Sort(pe.World(), []int64{1})
		} else {
			dist.Sort(pe.World(), []float64{1})
		}
	})
}

// BenchmarkSortShapes reports how many times as fast two PEs are as slices.Sort on one core.
func BenchmarkSortShapes(b *testing.B) {
	for _, shape := range keyShapes {
		b.Run(shape.name, func(b *testing.B) { timeSortOf(b, shape.key) })
	}
	b.Run("int32", func(b *testing.B) { timeSortOf(b, func(r *rand.Rand, _ int) int32 { return int32(r.Uint32()) }) })
	b.Run("float64", func(b *testing.B) { timeSortOf(b, func(r *rand.Rand, _ int) float64 { return r.NormFloat64() }) })
}

func timeSortOf[T cmp.Ordered](b *testing.B, key func(*rand.Rand, int) T) {
	const half = 5_000_000
	var serial, parallel time.Duration
	for b.Loop() {
		all, r := make([]T, 2*half), randomFor(1, 0)
		for i := range all {
			all[i] = key(r, i)
		}
		whole, start := slices.Clone(all), time.Now()
		slices.Sort(whole)
		serial += time.Since(start)
		layout{Size: 2}.run(b, func(pe *shmem.PE) {
			pe.Barrier()
			start := time.Now()
			dist.Sort(pe.World(), all[pe.Rank()*half:][:half])
			pe.Barrier()
			if pe.Rank() == 0 {
				parallel += time.Since(start)
			}
		})
	}
	b.ReportMetric(float64(parallel)/float64(b.N), "ns/op")
	b.ReportMetric(float64(serial)/float64(parallel), "times-serial")
}
