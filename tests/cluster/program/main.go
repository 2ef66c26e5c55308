// Program is the Go job of the tests in the folder above. Its first argument names a scenario.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

var scenarios = map[string]func(*shmem.PE){
	"report": report,
	"hold":   hold,
	"exit":   exit,
	"parent": parent,
	"misuse": misuse,
	"late":   late,
	"tell":   tell,
}

func main() {
	if os.Args[1] == "again" {
		must.Get(shmem.Init()).Finalize()
		os.Args[1] = "report"
	}
	shmem.Main(func(pe *shmem.PE) error {
		if os.Args[1] == "fail" {
			return fail(pe)
		}
		scenarios[os.Args[1]](pe)
		return nil
	})
}

// report works with every other PE, and then says which share memory with this one.
func report(pe *shmem.PE) {
	const adds = 50
	n := pe.Size()
	words := must.Get(shmem.Alloc[int](pe, n+1))
	for range adds {
		shmem.FetchAdd(words.On(0), n, 1)
	}
	for rank := range n {
		words.On(rank).Set(pe.Rank(), 100*pe.Rank()+rank)
	}
	pe.Barrier()
	var neighbours []int
	for rank := range n {
		expect("a put", words.Local()[rank], 100*rank+pe.Rank())
		if _, ok := words.On(rank).Direct(); ok {
			neighbours = append(neighbours, rank)
		}
	}
	expect("the count", words.On(0).At(n), adds*n)
	expect("the sum", shmem.ReduceValue(pe.World(), shmem.OpSum, pe.Rank()), n*(n-1)/2)
	fmt.Printf("%d of %d on %s with %v\n", pe.Rank(), n, must.Get(os.Hostname()), neighbours)
}

func expect(what string, got, want int) {
	if got != want {
		panic(fmt.Sprintf("%s gave %d, not %d", what, got, want))
	}
}

// hold keeps the PEs talking until one gets SIGUSR1. With HOLD_LOUDLY set, the last also sends large packets.
func hold(pe *shmem.PE) {
	cue := make(chan os.Signal, 1)
	signal.Notify(cue, syscall.SIGUSR1)
	large := must.Get(shmem.Alloc[byte](pe, 10000))
	fmt.Println("PE", pe.Rank(), "is process", os.Getpid())
	for shmem.ReduceValue(pe.World(), shmem.OpSum, len(cue)) == 0 {
		if os.Getenv("HOLD_LOUDLY") != "" && pe.Rank() == pe.Size()-1 {
			large.On(0).Put(0, large.Local())
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// exit has the last PE end the job, while the others wait for it.
func exit(pe *shmem.PE) {
	if pe.Rank() == pe.Size()-1 {
		fmt.Println("leaving")
		pe.Exit(must.Get(strconv.Atoi(os.Args[2])))
	}
	pe.Barrier()
}

// tell moves its argument between hosts, in a put, a get and a collective. It is in lower case there, as the launcher sends it too.
func tell(pe *shmem.PE) {
	text := []byte(strings.Repeat(strings.ToLower(os.Args[2]), 2000))
	a, got := must.Get(shmem.Alloc[byte](pe, len(text))), make([]byte, len(text))
	next := a.On((pe.Rank() + 1) % pe.Size())
	for range 2 { // the second time by RDMA, where that is allowed
		next.Put(0, text)
		pe.Barrier()
		next.Get(0, got)
	}
	shmem.Broadcast(pe.World(), 0, got, got)
	expect("the text", bytes.Compare(got, text), 0)
}

func parent(*shmem.PE) {
	fmt.Printf("%s", must.Get(exec.Command(must.Get(os.Executable()), "report").CombinedOutput()))
}

func misuse(pe *shmem.PE) {
	words := must.Get(shmem.Alloc[int](pe, 8))
	if pe.Rank() == pe.Size()-1 {
		words.On(0).Put(6, make([]int, 4))
	}
	pe.Barrier()
}

// late keeps the last PE from a barrier for longer than it takes to report a stuck job.
func late(pe *shmem.PE) {
	const delay = 15 * time.Second
	flag := must.Get(shmem.Alloc[int](pe, 1))
	switch {
	case pe.Rank() < pe.Size()-1:
	case os.Args[2] == "sleep":
		time.Sleep(delay)
	default:
		time.AfterFunc(delay, func() { shmem.Store(flag.On(pe.Rank()), 0, 1) })
		shmem.WaitUntil(flag, 0, shmem.EQ, 1)
	}
	pe.Barrier()
}

// fail has the last PE return an error through a deferred Free.
func fail(pe *shmem.PE) error {
	flag := must.Get(shmem.Alloc[int](pe, 1))
	defer flag.Free()
	if pe.Rank() == pe.Size()-1 {
		return errors.New("the input is bad")
	}
	pe.Barrier()
	return nil
}
