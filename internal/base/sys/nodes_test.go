package sys

import (
	"fmt"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"
)

func TestOneNodeCountsAsNone(t *testing.T) {
	for _, folder := range []fstest.MapFS{{}, {"online": {Data: []byte("0\n")}}} {
		if nodes := memoryNodesIn(folder); nodes != nil {
			t.Errorf("got %v", nodes)
		}
	}
}

func TestSharesOfNodes(t *testing.T) {
	// Node 2 has only memory, and the numbers of the CPUs are mixed, as with hardware threads.
	nodes := memoryNodesIn(fstest.MapFS{
		"online":        {Data: []byte("0-3,8\n")},
		"node0/cpulist": {Data: []byte("0,4\n")},
		"node1/cpulist": {Data: []byte("1,5\n")},
		"node2/cpulist": {Data: []byte("\n")},
		"node3/cpulist": {Data: []byte("2,6\n")},
		"node8/cpulist": {Data: []byte("3,7-9\n")},
	})
	for _, test := range []struct {
		cpus  unix.CPUSet
		count int
		want  string
	}{
		{unix.CPUSet{0x3ff}, 1, "[[0 1 3 8]]"},
		{unix.CPUSet{0x3ff}, 2, "[[0 1] [3 8]]"},
		{unix.CPUSet{0x3ff}, 5, "[[0] [1] [3] [8] [8]]"},
		{unix.CPUSet{0x3ff}, 10, "[[0] [0] [1] [1] [3] [3] [8] [8] [8] [8]]"},
		{unix.CPUSet{0xff}, 4, "[[0] [1] [3] [8]]"},
		{unix.CPUSet{0b110011}, 6, "[[0] [0] [0] [1] [1] [1]]"},
		{unix.CPUSet{0b100}, 2, "[[3] [3]]"},
		{unix.CPUSet{}, 1, "[[]]"},
	} {
		got := make([][]int, test.count)
		for index := range got {
			for _, node := range shareOf(within(nodes, test.cpus), index, test.count) {
				got[index] = append(got[index], node.id)
			}
		}
		if fmt.Sprint(got) != test.want {
			t.Errorf("%d processes on CPUs %b: got %v, want %s", test.count, test.cpus[0], got, test.want)
		}
	}
}
