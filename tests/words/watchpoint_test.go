package words_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/tools/testjob"
)

// The kinds of watchpoint, from linux/hw_breakpoint.h.
const (
	onLoad = 1 << iota
	onStore
)

// A watchpoint has the processor count the instructions of a process that touch 8 bytes.
type watchpoint struct {
	counters []*os.File // one for each thread, which also counts for the threads that it starts
	seen     int
}

func watch(t *testing.T, pid int, address uint64, kind uint32) *watchpoint {
	t.Helper()
	attr := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_BREAKPOINT, Size: uint32(mem.SizeOf[unix.PerfEventAttr]()), Bp_type: kind, Ext1: address, Ext2: 8,
		Bits: unix.PerfBitInherit | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
	}
	w := new(watchpoint)
	t.Cleanup(w.close)
	// A thread that starts meanwhile may be missed.
	for watched := []string(nil); !slices.Equal(watched, threadsOf(pid)); {
		w.close()
		watched = threadsOf(pid)
		for _, thread := range watched {
			id, _ := strconv.Atoi(filepath.Base(thread))
			if fd, err := unix.PerfEventOpen(&attr, id, -1, -1, unix.PERF_FLAG_FD_CLOEXEC); err == nil {
				w.counters = append(w.counters, os.NewFile(uintptr(fd), thread))
			} else if !errors.Is(err, unix.ESRCH) {
				testjob.Missing(t, fmt.Sprintf("a hardware watchpoint (perf_event_open: %v)", err))
			}
		}
	}
	return w
}

func threadsOf(pid int) []string {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid)) // the pattern is valid
	return threads
}

func (w *watchpoint) close() {
	for _, counter := range w.counters {
		_ = counter.Close()
	}
	w.counters = nil
}

// hits returns the count since the last call.
func (w *watchpoint) hits(t *testing.T) int {
	t.Helper()
	before := w.seen
	w.seen = 0
	for _, counter := range w.counters {
		var count int
		if _, err := counter.Read(mem.BytesOf(&count)); err != nil {
			t.Fatal(err)
		}
		w.seen += count
	}
	return w.seen - before
}
