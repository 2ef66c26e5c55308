//go:build !race

package dist_test

import (
	"encoding/binary"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func TestMapTakesNoMoreMemoryThanGos(t *testing.T) {
	same := func(i int) int { return i }
	text := func(length int) func(int) string {
		return func(i int) string {
			var room [32]byte
			binary.LittleEndian.PutUint64(room[:], uint64(i))
			return string(room[:length])
		}
	}
	t.Run("integers", func(t *testing.T) { weigh[int, int](t, same) })
	t.Run("pairs", func(t *testing.T) { weigh[[2]int, int](t, func(i int) [2]int { return [2]int{i} }) })
	t.Run("large values", func(t *testing.T) { weigh[int, [20]int](t, same) })
	t.Run("short strings", func(t *testing.T) { weigh[string, int](t, text(8)) })
	t.Run("long strings", func(t *testing.T) { weigh[string, int](t, text(32)) })
}

func heap() (stats runtime.MemStats) {
	runtime.ReadMemStats(&stats)
	return stats
}

func live() uint64 {
	runtime.GC()
	return heap().HeapAlloc
}

// weigh compares all that a map allocates, which is no less than its peak, with what Go's keeps, which is no more than its.
// So the collector's timing does not matter. The sizes lie before, between and after the points at which the two double.
func weigh[K comparable, V any](t *testing.T, keyOf func(int) K) {
	const doubles, allowance = 7 << 14, 640 << 10 // the latter is for each PE's batches
	sizes := []int{doubles * 90 / 100, doubles * 102 / 100, doubles * 108 / 100}
	var v V
	var keys []K
	var gos []uint64
	for _, size := range sizes {
		plain := map[K]V{}
		for i := range size {
			plain[keyOf(i)] = v
		}
		runtime.GC() // the next frees what pools and finalizers have held
		with := live()
		runtime.KeepAlive(plain)
		gos = append(gos, with-live())
	}
	for i := range sizes[len(sizes)-1] {
		keys = append(keys, keyOf(i))
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or the pools would lose batches
	for _, pes := range []int{1, 2, 3, 4} {
		layout{Size: pes}.run(t, func(pe *shmem.PE) {
			m := must.Get(dist.NewMap[K, V](pe, nil))
			defer m.Free()
			m.Add(keys[0], v) // which makes the sender's cache
			dist.Wait(pe)
			next, before := pe.Rank(), heap().TotalAlloc
			pe.Barrier()
			for i, size := range sizes {
				for ; next < size; next += pes {
					m.Add(keys[next], v)
				}
				dist.Wait(pe)
				if ours := heap().TotalAlloc - before; pe.Rank() == 0 && ours > gos[i]+uint64(pes*allowance) {
					t.Errorf("%d keys on %d PEs take %d bytes, and %d in Go's map", size, pes, ours, gos[i])
				}
				pe.Barrier()
			}
		})
	}
}
