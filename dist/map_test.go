package dist_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

// likeGoMap compares a map with Go's. In each round a PE adds to any key, and then deletes and adds again keys that are its alone.
func likeGoMap[K comparable, V any](t *testing.T, keyOf func(int) K, valueOf func(int) V, merge func(a, b V) V, size func(V) int) {
	rapid.Check(t, func(rt *rapid.T) {
		l, seed := layouts.Draw(rt, "layout"), rapid.Uint64().Draw(rt, "seed")
		keys, adds := rapid.SampledFrom([]int{1, 50, 30_000}).Draw(rt, "keys"), rapid.IntRange(0, 20_000).Draw(rt, "adds")
		script := func(rank, round int, add func(key, v int), remove func(key int)) {
			for r, i := randomFor(seed+uint64(round), rank), 0; i < adds; i++ {
				if key := r.IntN(keys); round == 0 || key%l.Size == rank && r.IntN(3) == 0 {
					add(key, i%9)
				} else if key%l.Size == rank {
					remove(key)
				}
			}
		}
		want, all := map[K]int{}, make([]K, keys)
		for i := range 2 * l.Size {
			script(i%l.Size, i/l.Size, func(key, v int) { want[keyOf(key)] += size(valueOf(v)) }, func(key int) { delete(want, keyOf(key)) })
		}
		for i := range all {
			all[i] = keyOf(i)
		}
		l.run(rt, func(pe *shmem.PE) {
			m := must.Get(dist.NewMap[K](pe, merge))
			defer m.Free()
			for round := range 2 {
				script(pe.Rank(), round, func(key, v int) { m.Add(keyOf(key), valueOf(v)) }, func(key int) { m.Delete(keyOf(key)) })
				dist.Wait(pe)
			}
			got, owned := map[K]int{}, maps.Clone(want)
			for key, v := range m.Local() {
				got[key] += size(v)
			}
			maps.DeleteFunc(owned, func(key K, _ int) bool { return dist.Owner(pe, key) != pe.Rank() })
			check("own keys", maps.Equal(got, owned), true)
			check("Len", m.Len(), len(want))
			values, found := make([]V, keys), make([]bool, keys)
			m.Get(all, values, found)
			for i, key := range all {
				if n, ok := want[key]; size(values[i]) != n || found[i] != ok {
					panic(fmt.Sprint("Get gave ", values[i], found[i], " for ", key))
				}
			}
		})
	})
}

func TestMapIsLikeGos(t *testing.T) {
	same := func(i int) int { return i }
	text := func(i int) string { return strings.Repeat("\x00", i%7*(i%50)) + strconv.Itoa(i)[1-min(i, 1):] }
	type padded struct {
		small int8
		large uint64
		name  [2]string
	}
	t.Run("strings", func(t *testing.T) { likeGoMap(t, text, same, sum, same) })
	t.Run("integers", func(t *testing.T) { likeGoMap(t, func(i int) int32 { return int32(i << 12) }, same, sum, same) })
	t.Run("structs", func(t *testing.T) {
		likeGoMap(t, func(i int) padded {
			return padded{int8(i), uint64(i / 900), [2]string{strconv.Itoa(i)[1:], strconv.Itoa(i)[:1]}}
		}, same, sum, same)
	})
	t.Run("lists", func(t *testing.T) {
		likeGoMap(t, text, func(n int) []int16 { return make([]int16, n) }, func(a, b []int16) []int16 { return append(a, b...) }, func(v []int16) int { return len(v) })
	})
}

func TestMapMayChangeDuringALoop(t *testing.T) {
	layout{Size: 1}.run(t, func(pe *shmem.PE) {
		const count = 5000
		name := func(i int) string { return strings.Repeat("k", i%30) + strconv.Itoa(i) }
		m, seen := must.Get(dist.NewMap[string](pe, sum)), map[int]int{}
		for i := range count {
			m.Add(name(i), i)
		}
		dist.Wait(pe)
		for key, i := range m.Local() {
			check("key", key, name(i))
			if i < count {
				seen[i/2]++
				m.Delete(name(i ^ 1))
				for j := 1; j < 9; j++ {
					m.Add(name(i+j*count), i+j*count)
				}
				dist.Poll(pe)
			}
		}
		check("pairs", len(seen), count/2)
		check("most of a pair", slices.Max(slices.Collect(maps.Values(seen))), 1)
	})
}

func TestALaterAddWins(t *testing.T) {
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		const keys, rounds = 50_000, 7 // so that the cache rests, and comes back
		key := func(i int) string { return strings.Repeat("k", i%2*20) + strconv.Itoa(i*pe.Size()+pe.Rank()) }
		m := must.Get(dist.NewMap[string, int](pe, nil))
		for last := range rounds {
			for round := range last + 1 {
				for i := range keys {
					m.Add(key(i), 100*last+round)
				}
			}
			dist.Wait(pe)
			for key, v := range m.Local() {
				if v != 101*last {
					check(key, v, 101*last)
				}
			}
		}
	})
}

func TestDeletedKeysGiveTheirMemoryBack(t *testing.T) {
	inUse := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	layout{Size: 1}.run(t, func(pe *shmem.PE) {
		m, long := must.Get(dist.NewMap[string, []byte](pe, nil)), strings.Repeat("k", 1000)
		for i := range 100_000 {
			m.Add(strconv.Itoa(i), nil)
		}
		dist.Wait(pe)
		before := inUse()
		for i := range 30_000 {
			m.Add(long+strconv.Itoa(i), nil)
			m.Delete(long + strconv.Itoa(i))
		}
		m.Add(long, make([]byte, 20<<20))
		dist.Wait(pe)
		m.Delete(long)
		dist.Wait(pe)
		if grown := inUse() - before; grown > 5<<20 {
			t.Errorf("the heap grew by %d bytes", grown)
		}
		check("keys", m.Len(), 100_000)
	})
}

func TestASecondGoroutineInAMapIsCaught(t *testing.T) {
	const pattern = `dist.%s: another goroutine of this PE is in a call on this map, or its merge function has panicked; make such calls from one goroutine, or under one sync.Mutex \(map_test.go:\d+\)`
	for name, call := range map[string]func(*dist.Map[int, int]){"Add": func(m *dist.Map[int, int]) { m.Add(1, 1) }, "Delete": func(m *dist.Map[int, int]) { m.Delete(1) }} {
		layout{Size: 1}.wantFailure(t, fmt.Sprintf(pattern, name), func(pe *shmem.PE) {
			var m *dist.Map[int, int]
			m = must.Get(dist.NewMap[int](pe, func(a, b int) int {
				var other sync.WaitGroup
				other.Go(func() { call(m) })
				other.Wait()
				return a + b
			}))
			m.Add(1, 1)
			m.Add(1, 1)
		})
	}
}

func TestGoroutinesMayShareAMapUnderAMutex(t *testing.T) {
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		const goroutines, keys = 3, 30_000
		m := must.Get(dist.NewMap[int](pe, sum))
		var mu sync.Mutex
		var all sync.WaitGroup
		for range goroutines {
			all.Go(func() {
				for key := range keys {
					mu.Lock()
					m.Add(key, 1)
					mu.Unlock()
				}
			})
		}
		all.Wait()
		check("keys", m.Len(), keys)
		for _, n := range m.Local() {
			check("count", n, goroutines*pe.Size())
		}
	})
}

func TestOwnersAreEven(t *testing.T) {
	layout{Size: 7}.run(t, func(pe *shmem.PE) {
		var counts [3][7]int
		for i := range 70_000 {
			counts[0][dist.Owner(pe, i<<32)]++
			counts[1][dist.Owner(pe, "a long prefix that all keys share "+strconv.Itoa(i))]++
			counts[2][dist.Owner(pe, [2]int32{int32(i % 300), int32(i / 300)})]++
		}
		for _, c := range counts {
			check(fmt.Sprint(c), slices.Max(c[:]) < 10_500, true)
		}
	})
}

func TestUpdateAndGather(t *testing.T) {
	ops := map[upc.Op]func(a, b int32) int32{
		upc.Add: func(a, b int32) int32 { return a + b }, upc.Sub: func(a, b int32) int32 { return a - b }, upc.Inc: func(a, _ int32) int32 { return a + 1 },
		upc.Xor: func(a, b int32) int32 { return a ^ b }, upc.Max: func(a, b int32) int32 { return max(a, b) },
	}
	rapid.Check(t, func(rt *rapid.T) {
		l, n, block := layouts.Draw(rt, "layout"), rapid.IntRange(1, 3000).Draw(rt, "n"), rapid.IntRange(upc.Blocked, 5).Draw(rt, "block")
		count := rapid.IntRange(0, 20_000).Draw(rt, "count")
		inputs := func(rank int) (indices []int, values []int32) {
			for r := randomFor(uint64(n), rank); len(indices) < count*(rank%3); {
				indices, values = append(indices, r.IntN(n)), append(values, r.Int32())
			}
			if rank%2 == 1 {
				values = []int32{int32(rank)}
			}
			return indices, values
		}
		l.run(rt, func(pe *shmem.PE) {
			a, want := must.Get(upc.Alloc[int32](pe, n, block)), make([]int32, n)
			indices, values := inputs(pe.Rank())
			for _, op := range slices.Sorted(maps.Keys(ops)) {
				dist.Update(a, op, indices, values)
				for rank := range pe.Size() {
					indices, values := inputs(rank)
					for k, i := range indices {
						want[i] = ops[op](want[i], values[k%len(values)])
					}
				}
			}
			got := make([]int32, len(indices))
			dist.Gather(a, got, indices)
			for k, i := range indices {
				check("element", got[k], want[i])
			}
		})
	})
}

func TestGatherIntoTheArrayItself(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		const n = 50_000
		a := must.Get(upc.Alloc[int](pe, n, 1))
		for i, next := range a.Owned() {
			*next = (i + 1) % n
		}
		dist.Gather(a, a.Local(), a.Local())
		for i, next := range a.Owned() {
			check("successor", *next, (i+2)%n)
		}
		// Only one PE writes now, to its neighbour's part if it can, and the others read that at once.
		owner, part := 0, a.Local()
		if neighbours, ok := a.On(pe.Size() - 1).Direct(); ok {
			owner, part = pe.Size()-1, neighbours
		}
		pe.Barrier()
		if pe.Rank() != 0 {
			part = nil
		}
		dist.Gather(a, part, part)
		last := (n-1-owner)/pe.Size()*pe.Size() + owner
		if owner == pe.Size()-1 {
			check("another PE's element", a.At(last), (last+4)%n)
		}
	})
}

func TestGatherIntoItsIndices(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		const n = 50_000
		a, indices := must.Get(upc.Alloc[int](pe, n, 1)), make([]int, n+n/2)
		for i, v := range a.Owned() {
			*v = n - 1 - i
		}
		for i := range n {
			indices[i] = i
		}
		dist.Gather(a, indices[n/2:], indices[:n])
		for i, v := range indices[n/2:] {
			check("element", v, n-1-i)
		}
	})
}

func TestUpdateFromTheArrayItself(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		n := 30_000 * pe.Size()
		a := must.Get(upc.Alloc[int](pe, n, upc.Blocked))
		// Each part is read by its owner, or else by a neighbour if all can do that.
		neighbours, isDirect := a.On((pe.Rank() + 1) % pe.Size()).Direct()
		parts := [][]int{a.Local()}
		if shmem.ReduceValue(pe.World(), shmem.OpMin, map[bool]int{true: 1}[isDirect]) == 1 {
			parts = append(parts, neighbours)
		}
		for _, part := range parts {
			for i, v := range a.Owned() {
				*v = n - 1 - i
			}
			dist.Update(a, upc.Add, part, part)
			for _, v := range a.Owned() {
				check("element", *v, n-1)
			}
		}
	})
}
