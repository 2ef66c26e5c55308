package heap_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

// needHugePages returns a file, if the kernel will give it huge pages.
func needHugePages(t *testing.T) sys.File {
	probe := newFile(t)
	must.Do(probe.Grow(sys.HugePageSize))
	page, err := probe.Map(0, sys.HugePageSize, sys.HugePageSize)
	if err != nil || sys.Collapse(page) != nil || sys.Uncommitted(page) != 0 {
		testjob.Missing(t, "MADV_COLLAPSE")
	}
	return newFile(t)
}

// mappedHuge returns how many bytes of an arena this mapping has as huge pages.
func mappedHuge(a *heap.Arena) int {
	_, mapping, _ := strings.Cut(string(must.Get(os.ReadFile("/proc/self/smaps"))), fmt.Sprintf("\n%x-", mem.Address(a.All)))
	return sys.Figure(mapping, "ShmemPmdMapped:") << 10
}

func TestSmallBlocksGetHugePagesOnlyWhenFull(t *testing.T) {
	f := needHugePages(t)
	synctest.Test(t, func(t *testing.T) {
		const block, dense, size = 1 << 20, 8 << 20, 16 << 20
		h := heap.New(heap.InFile(f, 1, heap.Others{}), 0, 1)
		defer h.Trim()
		var a *heap.Arena
		for range size / block {
			a = allocate(h, block, block).Arena
		}
		own := a.Part(0, 0, size)
		fill(own[:dense], 7)
		touch(own[dense:], 2*sys.PageSize)
		sleep(2 * time.Second)
		if huge, all := mappedHuge(a), committed(f, a); huge != dense || all != dense+(size-dense)/2 || !holdsOnly(own[:dense], 7) {
			t.Errorf("%d bytes are in huge pages, and %d committed", huge, all)
		}
	})
}
