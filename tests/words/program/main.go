// Command program makes each kind of small put and get. See words_test.go.
package main

import (
	"fmt"
	"os"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

type (
	pair   struct{ a, b int32 }
	padded struct {
		a int8
		b int16
	}
	alignedPair struct {
		_    [0]int64
		a, b float32
	}
)

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		signal := must.Get(shmem.Alloc[uint64](pe, 1))
		shared := must.Get(upc.Alloc[byte](pe, 8*pe.Size(), 8))
		if pe.Rank() == pe.Size()-1 {
			fmt.Println(os.Getpid(), mem.Address(shared.Local()))
		}
		if pe.Rank() != 0 {
			return nil
		}
		at, buffer := 8*(pe.Size()-1), make([]byte, 8)
		word, _ := shared.Locate(at)
		step(pe, "put upc.Set", func() { shared.Set(at, 1) })
		step(pe, "get upc.At", func() { buffer[0] = shared.At(at) })
		for _, n := range []int{1, 2, 4, 8} {
			step(pe, fmt.Sprint("put upc.Put of ", n), func() { shared.Put(at, buffer[:n]) })
			step(pe, fmt.Sprint("get upc.Get of ", n), func() { shared.Get(at, buffer[:n]) })
			slices(pe, word, signal, buffer[:n])
		}
		elements(pe, word, signal, int8(1))
		elements(pe, word, signal, int16(1))
		elements(pe, word, signal, float32(1))
		elements(pe, word, signal, int64(1))
		elements(pe, word, signal, complex64(1+2i))
		elements(pe, word, signal, pair{1, 2})
		elements(pe, word, signal, padded{1, 2})
		step(pe, "put Set of an aligned struct", func() { as[alignedPair](word).Set(0, alignedPair{a: 1, b: 2}) })
		elements(pe, word, signal, [2]byte{1, 2})
		elements(pe, word, signal, [4]int16{1, 2})
		step(pe, "done", func() {})
		return nil
	})
}

func step(pe *shmem.PE, name string, operation func()) {
	must.Get(os.Stdin.Read(make([]byte, 1)))
	operation()
	pe.Quiet()
	fmt.Println(name)
}

// as returns the view of one T at the start of word. Field cannot make a view wider than an element.
func as[T any](word shmem.Remote[byte]) shmem.Remote[T] {
	first := word.Slice(0, 1)
	return *mem.As[shmem.Remote[T]](mem.BytesOf(&first))
}

func elements[T any](pe *shmem.PE, word shmem.Remote[byte], signal *shmem.Array[uint64], v T) {
	r, one, of := as[T](word), []T{v}, fmt.Sprintf(" of %T", v)
	step(pe, "put Set"+of, func() { r.Set(0, v) })
	step(pe, "put PutStrided"+of, func() { r.PutStrided(0, 2, one, 2, 1) })
	step(pe, "get At"+of, func() { one[0] = r.At(0) })
	step(pe, "get GetStrided"+of, func() { r.GetStrided(0, 2, one, 2, 1) })
	slices(pe, r, signal, one)
}

func slices[T any](pe *shmem.PE, r shmem.Remote[T], signal *shmem.Array[uint64], s []T) {
	n, of := len(s), fmt.Sprintf(" of %d %T", len(s), s[0])
	step(pe, "put Put"+of, func() { r.Put(0, s) })
	step(pe, "put PutNBI"+of, func() { r.PutNBI(0, s) })
	step(pe, "put PutSignal"+of, func() { r.PutSignal(0, s, signal, 0, shmem.SignalAdd, 1) })
	step(pe, "put PutSignalNBI"+of, func() { r.PutSignalNBI(0, s, signal, 0, shmem.SignalAdd, 1) })
	step(pe, "put PutBlocks"+of, func() { r.PutBlocks(0, n, s, n, n, 1) })
	step(pe, "get Get"+of, func() { r.Get(0, s) })
	step(pe, "get GetNBI"+of, func() { r.GetNBI(0, s) })
	step(pe, "get GetBlocks"+of, func() { r.GetBlocks(0, n, s, n, n, 1) })
}
