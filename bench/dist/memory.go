package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// weighMaps prints the most memory that a map takes as it grows, on all PEs together. The first two rows lie either side of a doubling.
func weighMaps(pe *shmem.PE) {
	number := func(i int) int { return i }
	weighMap[int, int](pe, "memory/integers-full", 6.8e6, number)
	weighMap[int, int](pe, "memory/integers-grown", 7.7e6, number)
	weighMap[string, int](pe, "memory/words", 3e6, strconv.Itoa)
	weighMap[string, int](pe, "memory/paths", 3e6, func(i int) string { return "/a/path/to/the/file/" + strconv.Itoa(i) })
	weighMap[int, [32]int](pe, "memory/large-values", 1e6, number)
}

func weighMap[K comparable, V any](pe *shmem.PE, name string, items float64, keyOf func(int) K) {
	if !isWanted(name) {
		return
	}
	keys := int(items * *scale)
	var v V
	ours := shmem.ReduceValue(pe.World(), shmem.OpSum, peakOf(func() {
		m := must.Get(dist.NewMap[K, V](pe, nil))
		for i := pe.Rank(); i < keys; i += pe.Size() {
			m.Add(keyOf(i), v)
		}
		m.Free()
	}))
	if pe.Rank() == 0 {
		theirs := peakOf(func() {
			m := map[K]V{}
			for i := range keys {
				m[keyOf(i)] = v
			}
			runtime.KeepAlive(m)
		})
		fmt.Printf("| %-22s | %6.0f MB | %9.1f B | %-14s | %6.0f MB | %4.2f as large |\n", name, ours/1e6, ours/float64(keys), "Go's map", theirs/1e6, ours/theirs)
	}
	pe.Barrier()
}

// peakOf returns how far the process's resident memory rises during f, in bytes.
func peakOf(f func()) float64 {
	debug.FreeOSMemory()
	must.Do(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // resets the peak
	before := peak()
	f()
	return peak() - before
}

func peak() float64 {
	_, rest, _ := strings.Cut(string(must.Get(os.ReadFile("/proc/self/status"))), "VmHWM:")
	return 1024 * must.Get(strconv.ParseFloat(strings.Fields(rest)[0], 64))
}
