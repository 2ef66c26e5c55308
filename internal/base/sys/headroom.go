package sys

import (
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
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
	limit, group := tightestGroup(root, "memory.max", "memory.limit_in_bytes")
	host, ofGroup := figuresOf(root, "proc/meminfo"), figuresOf(root, path.Join(group, "memory.stat"))
	return func() int64 {
		// A host that does not tell has no headroom, which only costs time.
		headroom := host("MemAvailable:") << 10
		if limit < math.MaxInt64 {
			// The group's cached files do not count, as the kernel drops them when it must.
			headroom = min(headroom, limit-max(ofGroup("anon", "shmem"), ofGroup("total_rss", "total_shmem")))
		}
		return headroom
	}
}

// figuresOf returns a function that reads a file of names and numbers afresh, and sums some of them.
func figuresOf(root fs.FS, name string) func(names ...string) int64 {
	opened, _ := root.Open(name)
	file, ok := opened.(io.ReaderAt)
	return func(names ...string) (sum int64) {
		if !ok {
			return 0
		}
		var text [4096]byte
		n, _ := file.ReadAt(text[:], 0) // the usual error is that the file is shorter
		for _, name := range names {
			if _, rest, found := strings.Cut("\n"+string(text[:n]), "\n"+name+" "); found {
				digits := strings.TrimLeft(rest, " ")
				value, _ := strconv.ParseInt(digits[:max(strings.IndexAny(digits, " \n"), 0)], 10, 64)
				sum += value
			}
		}
		return sum
	}
}
