package heap_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestOnlyDenseMemoryGetsHugePages(t *testing.T) {
	probe := newFile(t)
	must.Do(probe.Grow(sys.HugePageSize))
	page, err := probe.Map(0, sys.HugePageSize, sys.HugePageSize)
	fill(page, 1)
	if err != nil || unix.Madvise(page, unix.MADV_COLLAPSE) != nil {
		testjob.Missing(t, "MADV_COLLAPSE")
	}
	synctest.Test(t, func(t *testing.T) {
		const dense, size = 8 << 20, 16 << 20
		f := newFile(t)
		h := heap.New(heap.InFile(f, 1, heap.Others{}), 0, 1)
		defer h.Trim()
		e := allocate(h, size, sys.HugePageSize)
		own := h.Resolve(0, e.Ref(), size)
		fill(own[:dense], 7)
		for at := dense; at < size; at += 2 * sys.PageSize {
			own[at] = 1
		}
		time.Sleep(2 * time.Second)
		_, mapping, _ := strings.Cut(string(must.Get(os.ReadFile("/proc/self/smaps"))), fmt.Sprintf("\n%x-", mem.Address(e.Arena.All)))
		if huge, all := sys.Figure(mapping, "ShmemPmdMapped:")<<10, committed(f, e.Arena); huge != dense || all != dense+(size-dense)/2 || !holdsOnly(own[:dense], 7) {
			t.Errorf("%d bytes are in huge pages, and %d committed", huge, all)
		}
	})
}
