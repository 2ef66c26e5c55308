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
			verify := func(call string, key K, v V, found bool) {
				if n, ok := want[key]; size(v) != n || found != ok {
					panic(fmt.Sprint(call, " gave ", v, found, " for ", key))
				}
			}
			values, found := make([]V, 2*keys), make([]bool, 2*keys)
			for i, key := range all {
				m.Ask(key, &values[keys+i], &found[keys+i])
				if dist.Owner(pe, key) == pe.Rank() {
					v, ok := m.Lookup(key)
					verify("Lookup", key, v, ok)
				}
			}
			m.Get(all, values, found)
			for i, key := range all {
				verify("Get", key, values[i], found[i])
			}
			dist.Wait(pe)
			for i, key := range all {
				verify("Ask", key, values[keys+i], found[keys+i])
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

// A slot's layout depends on the sizes of the key and of the value.
func TestMapsOfEveryWidth(t *testing.T) {
	name := func(i int) string { return strconv.Itoa(i) }
	layout{Size: 3, Hosts: 2}.run(t, func(pe *shmem.PE) {
		holdsAll(pe, func(int) struct{} { return struct{}{} }, func(int) struct{} { return struct{}{} })
		holdsAll(pe, func(i int) uint16 { return uint16(i) }, func(int) struct{} { return struct{}{} })
		holdsAll(pe, func(i int) [3]byte { return [3]byte{byte(i), 0xff, byte(i >> 8)} }, name)
		holdsAll(pe, func(i int) [3]int32 { return [3]int32{-1, -1, int32(-i)} }, func(i int) int8 { return int8(i) })
		holdsAll(pe, func(i int) [15]byte { return [15]byte{13: byte(i), 14: byte(i >> 8)} }, func(int) int8 { return -1 })
		holdsAll(pe, func(i int) [2]int { return [2]int{-1, -i} }, func(i int) [5]string { return [5]string{4: name(i)} })
		holdsAll(pe, func(i int) [8]int { return [8]int{7: i} }, name)
		holdsAll(pe, func(i int) [9]int { return [9]int{8: i} }, func(i int) [9]int { return [9]int{8: i} })
		holdsAll(pe, func(i int) string { return strings.Repeat("k", i%100*(i%100)) + name(i) }, name)
	})
}

// holdsAll grows a map, and shrinks it again.
func holdsAll[K, V comparable](pe *shmem.PE, keyOf func(int) K, valueOf func(int) V) {
	const count = 7000
	m, want := must.Get(dist.NewMap[K, V](pe, nil)), map[K]V{}
	defer m.Free()
	verify := func() {
		dist.Wait(pe)
		runtime.GC() // which would free what the table hid from it
		check("entries", maps.Equal(maps.Collect(m.Local()), want), true)
		for key, v := range want {
			if got, found := m.Lookup(key); got != v || !found {
				check("Lookup", []any{got, found}, []any{v, true})
			}
		}
	}
	for i := range count {
		if pe.Rank() == i%pe.Size() {
			m.Add(keyOf(i), valueOf(i))
		}
		if dist.Owner(pe, keyOf(i)) == pe.Rank() {
			want[keyOf(i)] = valueOf(i)
		}
	}
	verify()
	for i := 100; i < count; i++ {
		m.Delete(keyOf(i))
		delete(want, keyOf(i))
	}
	verify()
}

func TestMapParallel(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		const workers, keys = 3, 10_000
		m := must.Get(dist.NewMap[string](pe, sum))
		defer m.Free()
		own := fmt.Sprint("only of PE ", pe.Rank())
		m.Add(own, 1)
		m.Parallel(workers, func(worker int, a *dist.Adder[string, int]) {
			for i := range keys {
				a.Add(strconv.Itoa(i), 1)
				a.Add("0", 1)
			}
			a.Delete(own)
		})
		check("keys", m.Len(), keys)
		for key, n := range m.Local() {
			check("count of "+key, n, workers*pe.Size()*(1+map[string]int{"0": keys}[key]))
		}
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
		for i := range 90_000 { // few enough that tombstones do not double the table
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
		check("keys", m.Len(), 90_000)
	})
}

func TestASecondGoroutineInAMapIsCaught(t *testing.T) {
	const pattern = `dist.%s: another goroutine of this PE is in a call on this map, or its merge function has panicked; make such calls from one goroutine, or under one sync.Mutex(, or add through Map.Parallel)? \(map_test.go:\d+\)`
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
