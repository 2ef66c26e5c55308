package goruntime_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/goruntime"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestSchedulerDoesNotSeeRawWaits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const futexWait, inSystemCalls = 0, "/sched/goroutines/not-in-go:goroutines"
	epoll := must.Get(unix.EpollCreate1(unix.EPOLL_CLOEXEC))
	defer unix.Close(epoll)
	limit := func() *unix.Timespec { return new(unix.NsecToTimespec(int64(5 * time.Millisecond))) }
	for name, c := range map[string]struct {
		wait   func()
		isSeen bool
	}{
		"RawFutex": {func() { goruntime.RawFutex(new(atomic.Uint32), futexWait, 0, 0, limit()) }, false},
		"RawEpoll": {func() { goruntime.RawEpoll(epoll, make([]unix.EpollEvent, 1), 5*time.Millisecond) }, false},
		"Ppoll":    {func() { _, _ = unix.Ppoll(nil, limit(), nil) }, true},
	} {
		var done atomic.Bool
		before, isSeen := metric(inSystemCalls), false
		go func() {
			for range 20 {
				c.wait()
			}
			done.Store(true)
		}()
		for ; !done.Load(); time.Sleep(time.Millisecond) {
			isSeen = isSeen || metric(inSystemCalls) > before
		}
		if isSeen != c.isSeen {
			t.Errorf("%s: seen by the scheduler: %t", name, isSeen)
		}
	}
}

func TestReservedThreadsAreKeptAndUsed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const threads = "/sched/threads/total:threads"
	goruntime.ReserveThreads(60)
	runtime.GC()
	reserved := metric(threads)
	goruntime.ReserveThreads(30)
	if now := metric(threads); reserved < 60 || now != reserved {
		t.Errorf("there were %d threads, and after using 30 there are %d", reserved, now)
	}
}

// No test can provoke each dump, so this one looks for its words in the runtime's source.
func TestRuntimeStillWordsItsDumpsSo(t *testing.T) {
	root := strings.TrimSpace(testjob.Start(t, exec.Command("go", "env", "GOROOT")).Wait().Output(t))
	inGo, _ := filepath.Glob(root + "/src/runtime/*.go")
	inC, _ := filepath.Glob(root + "/src/runtime/cgo/*.c")
	var source strings.Builder
	for _, path := range append(inGo, inC...) {
		text, _ := os.ReadFile(path)
		if !strings.HasSuffix(path, "_test.go") {
			source.Write(text)
		}
	}
	for _, dump := range append(goruntime.DumpsOfNoMemory, goruntime.DumpOfNoThread, goruntime.DumpOfNoThreadInCgo, goruntime.DumpOfNoAddressSpace) {
		for _, prefix := range []string{goruntime.DumpOfFatalError, goruntime.DumpOfCgo} {
			dump = strings.Replace(dump, prefix, prefix+"\n", 1) // printed apart from the rest
		}
		for literal := range strings.SplitSeq(dump, "\n") {
			if !strings.Contains(source.String(), `"`+literal) {
				t.Errorf("no string in the runtime starts with %q", literal)
			}
		}
	}
}
