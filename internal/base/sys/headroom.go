package sys

import (
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"strings"
	"sync"
)

// HeadroomGauge returns a function that tells how much more memory could be touched now, without swapping.
// Its files stay open, as opening one in the background could take a number that the program has just closed to reuse.
var HeadroomGauge = sync.OnceValue(func() func() int64 {
	defer HoldClosedStreams()()
	return headroomGauge(os.DirFS("/"))
})

func headroomGauge(root fs.FS) func() int64 {
	limit, group := controlGroupsIn(root).tightest("memory.max", "memory.limit_in_bytes")
	host, ofGroup := rereader(root, "proc/meminfo"), rereader(root, path.Join(group, "memory.stat"))
	return func() int64 {
		// A host that does not tell has no headroom, which only costs time.
		headroom := int64(Figure(host(), "MemAvailable:")) << 10
		if limit < math.MaxInt64 {
			// The group's cached files do not count, as the kernel drops them when it must.
			stat := ofGroup()
			used := max(Figure(stat, "anon ")+Figure(stat, "shmem "), Figure(stat, "total_rss ")+Figure(stat, "total_shmem "))
			headroom = min(headroom, limit-int64(used))
		}
		return headroom
	}
}

// rereader returns a function that reads the start of a file afresh, or nothing if it could not be opened.
func rereader(root fs.FS, name string) func() string {
	opened, _ := root.Open(name)
	file, ok := opened.(io.ReaderAt)
	return func() string {
		if !ok {
			return ""
		}
		var text [4096]byte
		n, _ := file.ReadAt(text[:], 0) // the usual error is that the file is shorter
		return string(text[:n])
	}
}

// Figure returns the first number on the line of one of the kernel's files that starts with label, or zero.
func Figure(text, label string) (value int) {
	_, rest, _ := strings.Cut("\n"+text, "\n"+label)
	_, _ = fmt.Sscan(rest, &value)
	return value
}
