package access_test

import (
	"fmt"
	"log"
	"runtime"
	"sync"

	"github.com/farside/farside/access"
)

// One goroutine hands a message to another. Only the flag needs to be atomic.
func Example() {
	var message string
	var ready bool
	go func() {
		message = "hello"
		access.StoreRelease(&ready, true)
	}()
	for !access.LoadAcquire(&ready) {
		runtime.Gosched()
	}
	fmt.Println(message)
	// Output: hello
}

func ExampleFetchAdd() {
	var sum float64
	var adders sync.WaitGroup
	for range 10 {
		adders.Go(func() { access.FetchAdd(&sum, 0.25) })
	}
	adders.Wait()
	fmt.Println(sum)
	// Output: 2.5
}

// A loop builds an update that the package lacks, here a maximum. If another
// goroutine gets in between, the call returns the value for the next try.
func ExampleCompareAndExchange() {
	var highest int16
	var bidders sync.WaitGroup
	for _, bid := range []int16{30, 70, 50} {
		bidders.Go(func() {
			for seen := access.LoadOpaque(&highest); seen < bid; {
				found := access.CompareAndExchange(&highest, seen, bid)
				if found == seen {
					break
				}
				seen = found
			}
		})
	}
	bidders.Wait()
	fmt.Println(highest)
	// Output: 70
}

func ExampleAllocate() {
	view, err := access.Allocate(4096)
	if err != nil {
		log.Fatal(err)
	}
	defer view.Free()
	level := access.At[float32](view, 12) // bytes 12 to 15
	access.StoreVolatile(level, 1.5)
	fmt.Println(access.Swap(level, 2), access.LoadVolatile(level))
	// Output: 1.5 2
}
