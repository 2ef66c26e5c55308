// Core is the Go side of the C library, built with -buildmode=c-shared. Each
// export converts its arguments and calls package core. See ../src/base/bridge.h.
package main

/*
#cgo CFLAGS: -Wall -Wextra -Wno-unused-parameter
#include "glue.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/farside/farside/internal/base/goruntime/cshared"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/boot"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// These are set once, by goAttach.
var (
	process *boot.Process
	pe      *core.PE
)

func main() {}

func nameOf(call C.call_t) string {
	return unsafe.String((*byte)(unsafe.Pointer(&call.name)), call.name_length)
}

func bytesAt(p unsafe.Pointer, n C.size_t) []byte {
	if p == nil {
		return nil
	}
	return unsafe.Slice((*byte)(p), n)
}

// endOnPanic is deferred by every export that can be misused.
func endOnPanic() {
	switch cause := recover().(type) {
	case nil:
	case *job.Fault:
		pe.End(1, cause.Error())
	default:
		pe.End(2, fmt.Sprintf("shmem: PE %d: internal error: %v\n\n%s", pe.Rank(), cause, debug.Stack()))
	}
}

//export goAttach
func goAttach(call C.call_t, hooks C.hooks_t, info *C.struct_job_info) {
	adoptEnvironment()
	sys.HoldClosedStreams = func() func() {
		C.call_action(hooks.hold_closed_streams)
		return func() { C.call_action(hooks.release_closed_streams) }
	}
	var err error
	process, err = boot.Join(nameOf(call), boot.Binding{
		Hooks: waitHooks(hooks), Flush: func() { flush(hooks) }, Observe: observedBy(hooks), DepartsAtExit: true,
		Exit:    func(status int) { C.call_with_status(hooks.leave, C.int(status)) },
		Oversee: func(status int) { C.call_with_status(hooks.oversee_exit, C.int(status)) },
		Prepare: func(p *boot.Process) { describeEnding(p, info) },
		Command: filepath.Join(C.GoString(hooks.core_path), "../../bin/farside"),
	})
	if err != nil {
		flush(hooks)
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	pe = process.PE
	if process.ExplainsShortage {
		cshared.LeaveShortageToGo()
	}
	defer endOnPanic()
	describeWaits(info)
	info.fork_set = (*C.uint64_t)(mem.Pointer(sys.ForkSet()))
	info.near_direct, info.all_direct, info.keeps_order = C.bool(pe.Can.NearDirect), C.bool(pe.Can.AllDirect), C.bool(pe.Can.KeepsOrder)
	describeHost(call, info)
	info.allocator = (*C.struct_heap_allocator)(pe.Heap().Allocator())
	describeRecorders(info)
}

// describeEnding gives C what it needs to leave, as the job may end while this PE still joins it.
func describeEnding(p *boot.Process, info *C.struct_job_info) {
	j := p.PE.Job()
	info.rank, info.size = C.int(p.PE.Rank()), C.int(p.PE.Size())
	info.foreign, info.linger = C.bool(p.MustFinalize()), C.int(p.Linger().Milliseconds())
	info.handler_time = (*C.uint32_t)(unsafe.Pointer(j.HandlerTime()))
	info.cut_short = (*C.uint32_t)(unsafe.Pointer(j.CutShort()))
	info.in_handlers = (*C.uint32_t)(unsafe.Pointer(&j.PEInfo(p.PE.Rank()).InHandlers))
	heapFD, controlFD, lifelineFD := j.Descriptors()
	info.heap_fd, info.private_fds = C.int(heapFD), [2]C.int{C.int(controlFD), C.int(lifelineFD)}
}

func describeWaits(info *C.struct_job_info) {
	j := pe.Job()
	info.spin_turns, info.polls_per_yield = C.int(pe.Waiter().SpinTurns()), C.uint(pe.Waiter().PollsPerYield())
	info.spins_to_skip = (*C.uint32_t)(unsafe.Pointer(&j.PEInfo(pe.Rank()).SpinsToSkip))
	info.run_queues = (*C.struct_run_queue)(unsafe.Pointer(j.RunQueues()))
	info.asked = (*C.uint32_t)(unsafe.Pointer(&j.PEInfo(pe.Rank()).Asked))
	info.pe_infos = (*C.char)(mem.Pointer(j.PEInfos()))
	info.lock_seats = (*C.struct_lock_seat)(unsafe.Pointer(j.LockSeats()))
}

// adoptEnvironment catches up with the program's setenv and unsetenv calls. Go starts from the environment that the process did.
func adoptEnvironment() {
	current := map[string]string{}
	for i := C.size_t(0); C.environment_at(i) != nil; i++ {
		name, value, _ := strings.Cut(C.GoString(C.environment_at(i)), "=")
		current[name] = value
	}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if _, kept := current[name]; !kept {
			_ = os.Unsetenv(name) // never fails
		}
	}
	for name, value := range current {
		if old, set := os.LookupEnv(name); !set || old != value {
			_ = os.Setenv(name, value) // fails only for names that are no setting of ours
		}
	}
}

func waitHooks(hooks C.hooks_t) wait.Hooks {
	return wait.Hooks{
		Alone: func() bool {
			defer sys.HoldClosedStreams()() // it reads /proc
			return bool(C.call_alone(hooks))
		},
		// As a call to C this lets the scheduler give the thread's P to another.
		Yield: func() { C.sched_yield() },
		Sleep: func(word *atomic.Uint32, seen uint32, timeout time.Duration) {
			C.call_sleep(hooks, (*C.uint32_t)(unsafe.Pointer(word)), C.uint32_t(seen), C.int64_t(timeout))
		},
	}
}

func observedBy(hooks C.hooks_t) func(heap.Backing) heap.Backing {
	return func(b heap.Backing) heap.Backing {
		return heap.Observed(b, func(a *heap.Arena) error {
			if !C.call_add_arena(hooks, C.int(a.Index()), (*C.char)(mem.Pointer(a.All)), C.size_t(a.Stride), C.size_t(a.FileOffset())) {
				return errors.New("no address space for the heap's index")
			}
			return nil
		}, func(a *heap.Arena) { C.call_drop_arena(hooks, C.int(a.Index())) }, committedInGlobals)
	}
}

//export goInit
func goInit(call C.call_t, world, shared *C.struct_group) {
	defer endOnPanic()
	if err := pe.Init(nameOf(call)); err != nil {
		panic(err)
	}
	*world, *shared = describe(pe.World()), describe(pe.Host())
}

//export goFinalize
func goFinalize(call C.call_t) {
	defer endOnPanic()
	pe.Finalize(nameOf(call))
	teams.clear()
}

//export goFail
func goFail(call C.call_t, cause C.text_t) {
	pe.End(1, pe.Faultf(nameOf(call), "%s", C.GoString(cause)).Error())
}

//export goAnnounceExit
func goAnnounceExit(status C.int, onPurpose C.bool) {
	message := ""
	if !onPurpose {
		message = fmt.Sprintf("shmem: PE %d exited with status %d", pe.Rank(), status)
	}
	process.AnnounceExit(int(status), message)
}

//export goDepart
func goDepart() { process.Depart() }

// flushPatience bounds the flush of all streams, as one may be a full pipe or locked by another thread.
const flushPatience = 400 * time.Millisecond

func flush(hooks C.hooks_t) {
	C.flush_standard_streams()
	flushed := make(chan struct{})
	go func() {
		runtime.LockOSThread() // for good, as a JVM changes the signal mask of a thread that calls it
		C.flush_written_streams()
		C.call_action(hooks.flush)
		close(flushed)
	}()
	select {
	case <-flushed:
	case <-time.After(flushPatience):
	}
}
