// This program runs operations on the model of package coherence, and prints their counts as JSON. It takes the number of PEs, and the C library.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/tests/cores/coherence"
)

var (
	machine *coherence.Machine
	counts  = map[string]coherence.Counts{}
	// operationsInC is nil in a build without cgo.
	operationsInC func(member)
)

func main() {
	size := must.Get(strconv.Atoi(os.Args[1]))
	machine = coherence.New(size)
	runtime.GOMAXPROCS(size) // which the job takes for its cores
	options := inprocess.Options{Install: func(*core.PE) { runtime.GOMAXPROCS(1) }}
	err := inprocess.Run(size, options, func(pe *core.PE) error {
		p := member{mem.Cast[shmem.PE](pe)}
		p.collectives()
		p.locks()
		operationsInC(p)
		p.messages()
		return nil
	})
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(counts)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

type member struct{ *shmem.PE }

// count runs an operation three times, each after prepare. The first two fill the caches, for odd and even rounds.
func (p member) count(name string, sleepy bool, prepare, operation func()) {
	if p.Rank() == 0 {
		machine.Sleepy = sleepy
	}
	for range 3 {
		machine.Run(p.Rank(), prepare)
		c := machine.Run(p.Rank(), operation)
		if p.Rank() == 0 {
			counts[name] = c
		}
	}
}

func nothing() {}

// late has the last PE come to an operation when all others wait in it.
func (p member) late(operation func()) func() {
	return func() {
		if p.Rank() == p.Size()-1 {
			machine.AwaitOthers()
		}
		operation()
	}
}

// share tells the machine of the control file's first chunk, and of the arenas so far.
func (p member) share() {
	if p.Rank() != 0 {
		return
	}
	pe := mem.Cast[core.PE](p.PE)
	const firstChunk = 32 << 20
	machine.Share(mem.Address(must.Get(pe.Job().Bytes(0, firstChunk))), firstChunk)
	for at := heap.Place(0); pe.Heap().PartAt(at).Bytes != nil; at += 1 << heap.RefOffsetBits {
		part := pe.Heap().PartAt(at).Bytes
		machine.Share(mem.Address(part), len(part)*p.Size())
	}
}

func (p member) expect(what string, got, want int) {
	if got != want {
		panic(fmt.Sprintf("%s: got %d, want %d", what, got, want))
	}
}

func (p member) collectives() {
	const most = 16 << 10 / 8
	dst, src := must.Get(shmem.Alloc[int](p.PE, most)).Local(), must.Get(shmem.Alloc[int](p.PE, most)).Local()
	p.share()
	p.count("barrier", false, nothing, p.Barrier)
	p.count("barrier, asleep", true, nothing, p.late(p.Barrier))
	for _, n := range []int{1, 4 << 10 / 8, most} {
		fill := func() {
			for i := range n {
				dst[i], src[i] = 0, i+p.Rank()
			}
		}
		p.count(fmt.Sprint("sum of ", 8*n), false, fill, func() { shmem.Reduce(p.World(), shmem.OpSum, dst[:n], src[:n]) })
		for i, sum := range dst[:n] {
			p.expect("sum", sum, p.Size()*i+p.Size()*(p.Size()-1)/2)
		}
	}
	p.count("scan of 8", false, nothing, func() { shmem.InclusiveScan(p.World(), shmem.OpSum, dst[:1], src[:1]) })
	p.expect("scan", dst[0], p.Rank()*(p.Rank()+1)/2)
}

func (p member) locks() {
	lock := must.Get(shmem.NewLock(p.PE))
	p.share()
	p.countLock("lock", false, lock.Lock, lock.Unlock)
	p.countLock("lock, asleep", true, lock.Lock, lock.Unlock)
}

// countLock has every PE take a lock once. The last holds it until all others have asked.
func (p member) countLock(name string, sleepy bool, lock, unlock func()) {
	if p.Rank() == p.Size()-1 {
		p.count(name, sleepy, lock, p.late(unlock))
		return
	}
	p.count(name, sleepy, nothing, func() {
		lock()
		unlock()
	})
}

func (p member) messages() {
	received := 0
	box := must.Get(dist.NewMailbox(p.PE, func(_ int, batch []int) { received += len(batch) }))
	p.share()
	wait := func() { dist.Wait(p.PE) }
	p.count("Wait", false, nothing, wait)
	p.count("Wait, asleep", true, nothing, p.late(wait))
	p.count("Wait, with a message", false, func() { box.Send((p.Rank()+1)%p.Size(), 1) }, wait)
	p.expect("messages", received, 3)
}
