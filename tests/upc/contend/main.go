// Contend has all PEs update the same few elements, and prints what they come to.
package main

import (
	"fmt"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

const rounds = 20001

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		bytes, floats := must.Get(shmem.Alloc[uint8](pe, 3)), must.Get(shmem.Alloc[float32](pe, 3))
		d := must.Get(upc.NewDomain[float32](pe, upc.NumericOps))
		pointers, head := must.Get(upc.NewDomain[upc.Ptr](pe, upc.AccessOps)), must.Get(shmem.Alloc[upc.Ptr](pe, 1)).On(0)
		links := must.Get(upc.Alloc[upc.Ptr](pe, rounds*pe.Size(), 3))
		for i, link := range links.Owned() {
			shmem.FetchAddRelease(bytes.On(0), 0, 1)
			shmem.FetchXorVolatile(bytes.On(0), 2, 1<<pe.Rank())
			d.Relaxed(upc.Add, floats.On(0), 0, 0.5)
			d.Strict(upc.Dec, floats.On(0), 1)
			d.Relaxed(upc.Max, floats.On(0), 2, float32(i))
			for { // push the link on a stack
				top := pointers.Relaxed(upc.Get, head, 0)
				*link = top
				if pointers.Strict(upc.CSwap, head, 0, top, links.Pointer(i).Ptr()).Equal(top) {
					break
				}
			}
		}
		pe.Barrier()
		if pe.Rank() == 0 {
			depth := 0
			for p := links.Resolve(head.At(0)); !p.IsNil(); p = links.Resolve(p.Load()) {
				depth++
			}
			fmt.Printf("%v %v %d links\n", bytes.Local(), floats.Local(), depth)
		}
		fmt.Print(storeBuffering(pe))
		return nil
	})
}

// storeBuffering has PEs 0 and 1 each put a flag and strictly get the other's. One must see a flag.
func storeBuffering(pe *shmem.PE) (complaints string) {
	flags, d := must.Get(shmem.Alloc[int](pe, rounds)), must.Get(upc.NewDomain[int](pe, upc.Get))
	seen := make([]int, rounds)
	for i := range seen {
		if i%200 == 0 {
			pe.Barrier()
		}
		if pe.Rank() < 2 {
			shmem.StoreOpaque(flags.On(pe.Rank()), i, 1)
			seen[i] = d.Strict(upc.Get, flags.On(1-pe.Rank()), i)
		}
	}
	shmem.Reduce(pe.World(), shmem.OpOr, seen, seen)
	for i, either := range seen {
		if either == 0 {
			return fmt.Sprintln("a strict get passed a store in round", i)
		}
	}
	return ""
}
