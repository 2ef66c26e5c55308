package sys

import (
	"testing"
	"testing/fstest"
)

func TestMemoryLimit(t *testing.T) {
	const ram, swap = 1000, 200
	for name, tc := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no control groups": {nil, 1200},
		"v2 unlimited":      {map[string]string{"proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"}, 1200},
		"v2 limit on a parent": {map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "300\n",
			"sys/fs/cgroup/a/b/memory.max": "400\n", "sys/fs/cgroup/a/b/memory.swap.max": "0\n",
		}, 300},
		"v1 in a container": {map[string]string{
			"proc/self/cgroup":                                 "5:cpu:/x\n4:memory:/docker/1\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes":       "500\n",
			"sys/fs/cgroup/memory/memory.memsw.limit_in_bytes": "600\n",
		}, 600},
	} {
		root := fstest.MapFS{}
		for file, text := range tc.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := memoryLimit(root, ram, swap); got != tc.want {
			t.Errorf("%s: got %d, want %d", name, got, tc.want)
		}
	}
}
