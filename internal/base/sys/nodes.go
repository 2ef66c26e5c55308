package sys

import (
	"bytes"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A memoryNode is one of the host's NUMA nodes, with the CPUs that are nearest to it.
type memoryNode struct {
	id   int
	cpus unix.CPUSet
}

// memoryNodes returns nil on a host that has only one, or does not tell.
var memoryNodes = sync.OnceValue(func() []memoryNode {
	defer HoldClosedStreams()()
	return memoryNodesIn(os.DirFS("/sys/devices/system/node"))
})

// HasSeveralNodes reports whether it matters where on this host a page lies.
func HasSeveralNodes() bool { return memoryNodes() != nil }

// OpenMPPinsThreads reports whether the process has an OpenMP library that is told to. GCC's pins the main thread before main.
func OpenMPPinsThreads() bool {
	settings := os.Getenv("OMP_PROC_BIND") + os.Getenv("OMP_PLACES") + os.Getenv("GOMP_CPU_AFFINITY") + os.Getenv("KMP_AFFINITY")
	if settings == "" || strings.EqualFold(os.Getenv("OMP_PROC_BIND"), "false") {
		return false
	}
	defer HoldClosedStreams()()
	mappings, _ := os.ReadFile("/proc/self/maps")
	return slices.ContainsFunc([]string{"/libgomp", "/libomp", "/libiomp"}, func(name string) bool { return bytes.Contains(mappings, []byte(name)) })
}

func memoryNodesIn(folder fs.FS) (nodes []memoryNode) {
	online := slices.Collect(listedIn(folder, "online"))
	if len(online) < 2 {
		return nil
	}
	for _, id := range online {
		node := memoryNode{id: id}
		for cpu := range listedIn(folder, fmt.Sprintf("node%d/cpulist", id)) {
			node.cpus.Set(cpu)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

// listedIn yields the numbers in one of the kernel's lists, such as 0-3,8.
func listedIn(folder fs.FS, name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		text, _ := fs.ReadFile(folder, name) // no file, no numbers
		for span := range strings.SplitSeq(strings.TrimSpace(string(text)), ",") {
			ends := strings.Split(span, "-")
			first, err := strconv.Atoi(ends[0])
			last, _ := strconv.Atoi(ends[len(ends)-1])
			for n := first; err == nil && n <= last; n++ {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// within returns the nodes that have any of the CPUs, each with only those.
func within(nodes []memoryNode, cpus unix.CPUSet) (some []memoryNode) {
	for _, node := range nodes {
		if node.cpus = common(node.cpus, cpus); node.cpus.Count() > 0 {
			some = append(some, node)
		}
	}
	return some
}

func common(a, b unix.CPUSet) unix.CPUSet {
	for i := range a {
		a[i] &= b[i]
	}
	return a
}

// shareOf returns the nodes of one of count processes that divide them. No node gets more processes than it has CPUs, while there are enough in all.
func shareOf(nodes []memoryNode, index, count int) []memoryNode {
	if count < len(nodes) {
		return nodes[index*len(nodes)/count : (index+1)*len(nodes)/count]
	}
	total := 0
	for _, node := range nodes {
		total += node.cpus.Count()
	}
	middle := (2*index + 1) * total / (2 * count) // of an equal share of the CPUs
	for i, node := range nodes {
		if middle -= node.cpus.Count(); middle < 0 {
			return nodes[i : i+1]
		}
	}
	return nil
}
