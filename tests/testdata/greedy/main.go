// Greedy runs out of something. Its arguments are how, and then "one" for PE 1, "all" for all PEs, or "before" for all before init.
package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/farside/farside/shmem"
)

var (
	giant = 1<<48 - 1<<30 // no system has the addresses for this
	kept  [][]byte
)

var ways = map[string]func(){
	"make": func() { kept = append(kept, make([]byte, giant)) },
	"grow": func() {
		for {
			kept = append(kept, make([]byte, 50_000_000)) // never touched
		}
	},
	"library": func() { kept = append(kept, bytes.Repeat([]byte{0}, giant)) },
	"goroutines": func() {
		for range 8 {
			go func() { runtime.KeepAlive(make([]byte, giant)) }()
		}
		select {}
	},
	"stack": func() { debug.SetMaxStack(giant); recurse() },
	"threads": func() {
		for {
			locked := make(chan bool)
			go func() { runtime.LockOSThread(); locked <- true; select {} }()
			<-locked
		}
	},
	// The rest are no shortage.
	"overflow": func() { debug.SetMaxStack(1 << 20); recurse() },
	"unlock":   func() { new(sync.Mutex).Unlock() },
	"panic": func() {
		go panic("out of memory")
		select {}
	},
	"words": func() {
		print("fatal error: ", "out of memory", "\n")
		fmt.Fprintln(os.Stderr, "runtime: out of memory: cannot allocate it")
	},
}

func recurse() byte {
	var frame [4096]byte
	frame[giant%len(frame)] = recurse()
	return frame[len(kept)]
}

func main() {
	way, when := ways[os.Args[1]], os.Args[2]
	if when == "before" {
		fmt.Fprintln(os.Stderr, "starting")
		way()
	}
	shmem.Main(func(pe *shmem.PE) error {
		if pe.Rank() == 0 {
			fmt.Print("unfinished")
		}
		pe.Barrier()
		if when == "all" || when == "one" && pe.Rank() == 1 {
			way()
		}
		pe.Barrier()
		return nil
	})
}
