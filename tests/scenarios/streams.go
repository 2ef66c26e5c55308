package main

import (
	"errors"
	"os"
	"syscall"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func init() { programs["closed-streams"] = closedStreams }

// closedStreams closes the standard streams before or after Init, and exits with status 3 unless they stay free.
func closedStreams() {
	closeIf := func(when string) {
		if os.Args[2] == when {
			must.Do(errors.Join(os.Stdin.Close(), os.Stdout.Close(), os.Stderr.Close()))
		}
	}
	closeIf("before")
	run(func(pe *shmem.PE) {
		closeIf("after")
		a := must.Get(shmem.Alloc[int](pe, 1))
		for rank := range pe.Size() {
			a.On(rank).At(0) // opens every link
		}
	})
	for want := range 3 {
		if fd, _ := syscall.Open(os.DevNull, syscall.O_RDWR, 0); fd != want {
			os.Exit(3)
		}
	}
}
