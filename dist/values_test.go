package dist_test

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

type stamp time.Time

type document struct {
	Number int
	Words  []string
	Rows   [][]int16
	Pages  [2][]page
}

type page struct {
	Small int8
	Lines [][]string
	Seen  []stamp
	time.Time
}

func documentOf(from, to, number int) document {
	r := randomFor(uint64(number), 100*from+to)
	word := func() string { return strings.Repeat("w", r.IntN(3)*r.IntN(100)) }
	words := func() []string { return some(r.IntN(5+95*r.IntN(2)), word) }
	when := func() time.Time { return time.Unix(r.Int64N(1e11)-5e10, r.Int64N(1e9)).UTC() }
	d := document{Number: number, Words: words(), Rows: some(r.IntN(5), func() []int16 { return some(r.IntN(5), func() int16 { return int16(r.Int()) }) })}
	d.Pages[number%2] = some(r.IntN(4), func() page {
		return page{int8(number), some(r.IntN(4), words), some(r.IntN(4), func() stamp { return stamp(when()) }), when()}
	})
	return d
}

// some returns nil for 0, and else n-1 elements.
func some[T any](n int, next func() T) []T {
	if n == 0 {
		return nil
	}
	s := make([]T, n-1)
	for i := range s {
		s[i] = next()
	}
	return s
}

func TestNestedSlicesTravel(t *testing.T) {
	t.Run("messages", func(t *testing.T) { inOrder(t, 60, documentOf) })
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		const count = 100
		var kept, want []document
		box := must.Get(dist.NewMailbox(pe, func(_ int, batch []document) { kept = append(kept, batch...) }))
		m := must.Get(dist.NewMap[int, document](pe, nil))
		keys := make([]int, count)
		for i := range count {
			keys[i], want = i, append(want, documentOf(0, 0, i))
			box.Send((pe.Rank()+1)%pe.Size(), want[i])
			m.Add(i, want[i])
		}
		dist.Wait(pe)
		for _, d := range kept {
			_ = append(d.Words, "into a neighbour, if there were room")
		}
		check("kept", kept, want)
		m.Get(keys, kept, nil)
		check("values", kept, want)
		slices.Reverse(kept)
		sorted := dist.SortFunc(pe.World(), kept, func(a, b document) int { return a.Number - b.Number })
		for i, d := range sorted {
			check("sorted", d, want[(pe.Rank()*count+i)/pe.Size()])
		}
	})
}

func TestTimesKeepTheirZones(t *testing.T) {
	winter := time.Date(2026, 1, 15, 12, 0, 0, 999_999_999, time.UTC)
	sent := []time.Time{{}, time.Now(), winter, winter.Local(), time.Unix(-1<<60, 1), time.Unix(1<<60, 1).UTC()}
	for _, name := range []string{"Europe/Paris", "Australia/Lord_Howe", "CET"} {
		location := must.Get(time.LoadLocation(name))
		sent = append(sent, winter.In(location), winter.AddDate(-200, 0, 0).In(location), winter.In(time.FixedZone(name, 3600)))
	}
	sent = append(sent, winter.In(time.FixedZone("", -12345)))
	describe := func(t time.Time) string {
		return t.Round(0).String() + t.Location().String() + t.AddDate(0, 6, 0).String()
	}
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		echo := must.Get(dist.NewService(pe, func(_ int, in, out []time.Time) { copy(out, in) }))
		defer echo.Free()
		for i, want := range sent {
			got := echo.Call((pe.Rank()+1)%pe.Size(), want)
			check("time", describe(got), describe(want))
			check("== in UTC and in the local zone", i >= 6 || got == want.Round(0), true) //nolint:staticcheck // == is what is tested
		}
	})
}

func TestCollect(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		collects(pe, func(i int) string { return strings.Repeat("s", i%200) })
		collects(pe, func(i int) [3]byte { return [3]byte{byte(i)} })
		collects(pe, func(int) struct{} { return struct{}{} })
		collects(pe, func(i int) document { return documentOf(0, 0, i) })
		check("no values", len(dist.Collect[string](pe.World(), nil)), 0)
	})
}

func collects[T any](pe *shmem.PE, valueOf func(int) T) {
	valuesOf := func(rank int) (values []T) {
		for i := range (rank + 1) % 3 * 101 {
			values = append(values, valueOf(1000*rank+i))
		}
		return values
	}
	for _, team := range []*shmem.Team{pe.World(), pe.Host(), must.Get(pe.World().Split(pe.Rank()%2, -pe.Rank()))} {
		want := []T{}
		for member := range team.Size() {
			want = append(want, valuesOf(team.Translate(member, pe.World()))...)
		}
		check("collected", dist.Collect(team, valuesOf(pe.Rank())), want)
	}
}

// countsLikeGo compares a map of counts with Go's, on keys that are made of two floats.
func countsLikeGo[K comparable](pe *shmem.PE, keyOf func(x, y float64) K) {
	floats := []float64{0, math.Copysign(0, -1), 0.25, -0.25, 1e19, 3e30, math.Inf(1), math.Inf(-1), math.SmallestNonzeroFloat64}
	m, want := must.Get(dist.NewMap[K](pe, sum)), map[K]int{}
	defer m.Free()
	var keys []K
	for _, x := range floats {
		for _, y := range floats {
			keys = append(keys, keyOf(x, y))
			m.Add(keyOf(x, y), 1)
			want[keyOf(x, y)] += pe.Size()
		}
	}
	check("Len", m.Len(), len(want))
	counts, owned := make([]int, len(keys)), map[K]int{}
	m.Get(keys, counts, nil)
	for i, key := range keys {
		check("count of key "+strconv.Itoa(i), counts[i], want[key])
		if dist.Owner(pe, key) == pe.Rank() {
			owned[key] = want[key]
		}
	}
	check("own keys", maps.Equal(maps.Collect(m.Local()), owned), true)
	pe.Barrier()
	m.Delete(keyOf(floats[1], floats[1]))
	check("Len without zero", m.Len(), len(want)-1)
}

func TestFloatKeysAreEqualAsInGo(t *testing.T) {
	type cell struct {
		Name string
		At   [2]struct {
			On bool
			X  float32
		}
		_ float64
		Y float64
	}
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		countsLikeGo(pe, func(x, _ float64) float64 { return x })
		countsLikeGo(pe, func(x, _ float64) float32 { return float32(x) })
		countsLikeGo(pe, func(x, y float64) complex128 { return complex(x, y) })
		countsLikeGo(pe, func(x, y float64) complex64 { return complex64(complex(x, y)) })
		countsLikeGo(pe, func(x, y float64) [2][2]float64 { return [2][2]float64{{1, x}, {1, y}} })
		countsLikeGo(pe, func(x, y float64) (c cell) {
			c.Name, c.At[1].X, c.Y = "name", float32(x), y
			return c
		})
	})
}
