// Pages prints on which memory nodes each PE's symmetric pages lie, once its neighbour has touched them.
//
//	pages fresh|later|again|huge|small|spill
//	pages forbid COMMAND...      runs a command that may not use memory policies, as in a container
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// Enough for Farside to make huge pages.
const size = 8 << 20

func main() {
	if os.Args[1] == "forbid" {
		forbid(os.Args[2:])
	}
	shmem.Main(func(pe *shmem.PE) error {
		a := touched(pe, size)
		var err error
		switch os.Args[1] {
		case "later":
			a = touched(pe, 256<<20) // which needs another arena
		case "again":
			freed := a.Local()
			a.Free()
			err = await("freed pages to go back", func() bool { return sys.Uncommitted(freed) > size/2 })
			pe.Barrier()
			a = touched(pe, size)
		case "huge":
			err = await("huge pages", func() bool { return hugeBytes() >= size-sys.HugePageSize })
			touch(a.Local())
		case "small":
			time.Sleep(2 * time.Second) // in which Farside would have made huge pages
			if hugeBytes() > 0 {
				err = errors.New("there are huge pages")
			}
		case "spill":
			// More than the last node has.
			a = must.Get(shmem.Alloc[byte](pe, 256<<20))
			if pe.Rank() == pe.Size()-1 {
				touch(a.Local())
			}
			touch(a.Local()[:size])
		}
		all := shmem.Collect(pe.World(), []byte(nodesOf(a.Local())+" "))
		if pe.Rank() == 0 {
			fmt.Println(strings.TrimSpace(string(all)))
		}
		return err
	})
}

// touched returns an array whose first pages the PE at the other end of the job has touched before it.
func touched(pe *shmem.PE, length int) *shmem.Array[byte] {
	a := must.Get(shmem.Alloc[byte](pe, length))
	other := a.On(pe.Size() - 1 - pe.Rank())
	for i := 0; i < size; i += sys.PageSize {
		other.Set(i, 1)
	}
	pe.Barrier()
	touch(a.Local()[:size]) // the kernel tells only of pages that this process has used
	return a
}

func touch(b []byte) {
	for i := 0; i < len(b); i += sys.PageSize {
		b[i]++
	}
}

func await(what string, done func() bool) error {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("waited in vain for " + what)
		}
	}
	return nil
}

func hugeBytes() int {
	return sys.Figure(string(must.Get(os.ReadFile("/proc/self/smaps_rollup"))), "ShmemPmdMapped:") << 10
}

// nodesOf returns a digit for each node that has pages of b.
func nodesOf(b []byte) string {
	var pages []uintptr
	for i := 0; i < len(b); i += sys.PageSize {
		pages = append(pages, mem.Address(b[i:]))
	}
	nodes := make([]int32, len(pages))
	if _, _, errno := unix.Syscall6(unix.SYS_MOVE_PAGES, 0, uintptr(len(pages)), uintptr(mem.Pointer(pages)), 0, uintptr(mem.Pointer(nodes)), 0); errno != 0 {
		panic(errno)
	}
	digits := map[byte]bool{}
	for _, node := range nodes {
		if node >= 0 {
			digits['0'+byte(node)] = true
		}
	}
	return string(slices.Sorted(maps.Keys(digits)))
}

func forbid(command []string) {
	runtime.LockOSThread()
	const jumpIfEqual, result = unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_RET
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: jumpIfEqual, K: unix.SYS_MBIND, Jt: 2},
		{Code: jumpIfEqual, K: unix.SYS_GET_MEMPOLICY, Jt: 1},
		{Code: result, K: unix.SECCOMP_RET_ALLOW},
		{Code: result, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		panic(errno)
	}
	panic(unix.Exec(command[0], command, os.Environ()))
}
