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
	groups := controlGroupsIn(root)
	ofRAM, _ := groups.tightest("memory.max", "memory.limit_in_bytes")
	ofSwap, _ := groups.tightest("memory.swap.max", "")
	ofBoth, _ := groups.tightest("", "memory.memsw.limit_in_bytes")
	return min(ofBoth, min(ram, ofRAM)+min(swap, ofSwap))
}

// controlGroups are those that this process is in.
type controlGroups struct {
	root fs.FS
	list string
}

func controlGroupsIn(root fs.FS) controlGroups {
	list, _ := fs.ReadFile(root, "proc/self/cgroup") // no file, no limits
	return controlGroups{root, string(list)}
}

// tightest returns the least value of a memory limit among the groups and their ancestors, and the
// directory that sets it. The limit's file has one name in version 2 of control groups, and another in version 1.
func (g controlGroups) tightest(fileV2, fileV1 string) (limit int64, directory string) {
	limit = math.MaxInt64
	for line := range strings.Lines(g.list) {
		var mount, file string
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		switch {
		case len(fields) < 3:
		case fields[1] == "":
			mount, file = "sys/fs/cgroup", fileV2
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			mount, file = "sys/fs/cgroup/memory", fileV1
		}
		if file == "" {
			continue
		}
		// In a container only the top of the chain may be visible.
		for group := path.Join(mount, path.Clean("/"+fields[2])); strings.HasPrefix(group, mount); group = path.Dir(group) {
			text, _ := fs.ReadFile(g.root, path.Join(group, file))
			if value, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && value < limit {
				limit, directory = value, group
			}
		}
	}
	return limit, directory
}
