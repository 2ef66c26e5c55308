package sys

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Limit returns the most memory that this process could ever touch: RAM plus
// swap, or less where its control group says so.
var Limit = sync.OnceValue(func() int64 {
	defer HoldClosedStreams()()
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad pointer
	unit := int64(info.Unit)
	return memoryLimit(os.DirFS("/"), int64(info.Totalram)*unit, int64(info.Totalswap)*unit)
})

// Cores returns how many CPUs this process may run on at once.
func Cores() int { return runtime.NumCPU() }

func memoryLimit(root fs.FS, ram, swap int64) int64 {
	total := int64(math.MaxInt64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // no file, no limits
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		switch {
		case len(fields) < 3:
		case fields[1] == "":
			ram = min(ram, groupLimit(root, "sys/fs/cgroup", fields[2], "memory.max"))
			swap = min(swap, groupLimit(root, "sys/fs/cgroup", fields[2], "memory.swap.max"))
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			ram = min(ram, groupLimit(root, "sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes"))
			total = groupLimit(root, "sys/fs/cgroup/memory", fields[2], "memory.memsw.limit_in_bytes")
		}
	}
	return min(total, ram+swap)
}

// groupLimit returns the least value of a limit in group and its ancestors.
// In a container only the top of that chain may be visible.
func groupLimit(root fs.FS, mount, group, file string) int64 {
	limit := int64(math.MaxInt64)
	for group = path.Clean("/" + group); ; group = path.Dir(group) {
		text, _ := fs.ReadFile(root, path.Join(mount, group, file))
		if value, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			limit = min(limit, value)
		}
		if group == "/" {
			return limit
		}
	}
}
