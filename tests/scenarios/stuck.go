package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// pastPatience outlasts the time after which a job is reported as stuck.
const pastPatience = 14 * time.Second

// stuck blocks two PEs in the named way, until timers set them free.
func stuck(pe *shmem.PE) {
	me := pe.Rank()
	flag, lock := must.Get(shmem.Alloc[int](pe, 1)), must.Get(shmem.NewLock(pe))
	raise := func() { shmem.Store(flag.On(me), 0, 1) }
	raised := func() bool { return shmem.Test(flag, 0, shmem.EQ, 1) }
	await := func() { shmem.WaitUntil(flag, 0, shmem.EQ, 1) }
	time.AfterFunc(pastPatience, func() {
		if me == 0 || os.Args[2] != "others finished" {
			raise()
		}
	})
	switch os.Args[2] {
	case "all wait":
		await()
	case "others finished":
		if me == 0 {
			await()
		}
	case "slow tests":
		for !raised() {
			time.Sleep(100 * time.Millisecond)
		}
	case "lock":
		if me == 0 {
			lock.Lock()
			time.AfterFunc(pastPatience, lock.Unlock)
		}
		pe.Barrier()
		lock.Lock()
		lock.Unlock()
	case "crossed teams":
		teams := []*shmem.Team{must.Get(pe.World().SplitStrided(0, 1, 2)), must.Get(pe.World().SplitStrided(0, 1, 2))}
		done := make(chan struct{})
		time.AfterFunc(pastPatience, func() { teams[1-me].Barrier(); close(done) })
		teams[me].Barrier()
		<-done
	case "one sleeps":
		if me == 1 {
			time.Sleep(pastPatience)
		}
	case "steps beside a wait":
		var listener sync.WaitGroup
		listener.Go(await)
		for shmem.ReduceValue(pe.World(), shmem.OpMin, shmem.Load(flag.On(me), 0)) == 0 {
			time.Sleep(time.Duration(me) * time.Second)
		}
		listener.Wait()
	}
	if os.Args[2] != "others finished" {
		await()
	}
	say(pe, "done")
}

var errInput = errors.New("the input is bad")

// failAmidCleanUps has PE 1 return an error through its deferred clean-ups, while the others go on to the named call.
func failAmidCleanUps(pe *shmem.PE) error {
	block, _ := blockingCall(pe, os.Args[2], 1)
	a, lock, team := must.Get(shmem.Alloc[int](pe, 1)), must.Get(shmem.NewLock(pe)), must.Get(pe.World().SplitStrided(0, 1, pe.Size()))
	defer team.Destroy()
	defer lock.Free()
	defer func() { a.Free() }()
	if pe.Rank() == 1 {
		return errInput
	}
	if pe.Rank() == 3 { // the mismatch of the others must not wait for this one
		time.Sleep(time.Hour)
	}
	block()
	return nil
}

// failInStuckJob has PE 1 return an error through a deferred Free that PE 0 joins only much later.
func failInStuckJob(pe *shmem.PE) error {
	flag := must.Get(shmem.Alloc[int](pe, 1))
	defer flag.Free()
	if pe.Rank() == 1 {
		_, _, line, _ := runtime.Caller(0)
		fmt.Print(line + 2)
		return errInput
	}
	time.AfterFunc(pastPatience, func() { shmem.Store(flag.On(0), 0, 1) })
	shmem.WaitUntil(flag, 0, shmem.EQ, 1)
	pe.Barrier()
	return nil
}

// mismatchAndSleep has Frees that differ, after which no PE makes a call that would say so.
func mismatchAndSleep(pe *shmem.PE) {
	arrays := []*shmem.Array[int]{must.Get(shmem.Alloc[int](pe, 1)), must.Get(shmem.Alloc[int](pe, 1))}
	arrays[pe.Rank()].Free()
	if len(os.Args) > 2 {
		pe.Exit(0)
	}
	time.Sleep(time.Hour)
}

// panicAmidCleanUps has PE 1 panic through a deferred Free, while the others go on to the named call.
func panicAmidCleanUps(pe *shmem.PE) {
	block, _ := blockingCall(pe, os.Args[2], 1)
	lock, box := must.Get(shmem.NewLock(pe)), must.Get(dist.NewMailbox(pe, func(int, []bool) {}))
	defer func() { // none of which may wait for the Free
		lock.Lock()
		defer lock.Unlock()
		box.Send(0, pe.Initialized())
	}()
	defer must.Get(shmem.Alloc[int](pe, 1)).Free()
	if pe.Rank() == 1 {
		panic(errInput)
	}
	block()
}

// wordErrorAfterCleanUp has PE 1 read an array between its deferred Free and its return.
func wordErrorAfterCleanUp(pe *shmem.PE) error {
	line := must.Get(shmem.Alloc[int](pe, 1))
	if failAmidCleanUps(pe) != nil {
		return fmt.Errorf("line %d is bad", line.On(pe.Rank()).At(0))
	}
	return nil
}

// failWithoutMain is for programs that defer Finalize too.
func failWithoutMain() {
	err := func() error {
		pe := must.Get(shmem.Init())
		defer pe.Finalize()
		if os.Args[2] == "no error" {
			arrays := []*shmem.Array[int]{must.Get(shmem.Alloc[int](pe, 1)), must.Get(shmem.Alloc[int](pe, 1))}
			defer arrays[pe.Rank()%2].Free()
			return nil
		}
		return failAmidCleanUps(pe)
	}()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(3)
	}
}

// freeInStuckJob is correct: PE 1 waits in Free for so long that the job is reported as stuck, and then reads what came before it.
func freeInStuckJob(pe *shmem.PE) {
	spare, second, flag, data := must.Get(shmem.Alloc[int](pe, 1)), must.Get(shmem.Alloc[int](pe, 1)), must.Get(shmem.Alloc[int](pe, 1)), must.Get(shmem.Alloc[int](pe, 1))
	own := data.Local()
	if pe.Rank() == 0 {
		shmem.WaitUntil(flag, 0, shmem.EQ, 1)
		data.On(1).Set(0, 42)
	} else {
		time.AfterFunc(pastPatience, func() { shmem.Store(flag.On(0), 0, 1) })
	}
	spare.Free()
	second.Free()
	if pe.Rank() == 1 {
		fmt.Println(own[0])
	}
	must.Get(shmem.Alloc[int](pe, 1)).Free()
}

// queue has very many goroutines wait for a lock, until its cue.
func queue(pe *shmem.PE) {
	goroutines := must.Get(strconv.Atoi(os.Args[2]))
	lock, count := must.Get(shmem.NewLock(pe)), must.Get(shmem.Alloc[int](pe, 1))
	lock.Lock()
	var started, all sync.WaitGroup
	started.Add(goroutines)
	for range goroutines {
		all.Go(func() {
			started.Done()
			lock.Lock()
			count.Local()[0]++
			lock.Unlock()
		})
	}
	started.Wait()
	runtime.GC()
	fmt.Println(os.Getpid())
	awaitCue()
	lock.Unlock()
	all.Wait()
	fmt.Println(count.Local()[0])
}
