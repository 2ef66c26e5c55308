package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/launch/placement"
	"github.com/farside/farside/internal/tools/must"
)

// server has two sockets, each with two memory nodes of two cores. CPUs n and n+8 are one core's threads.
func server() placement.Host {
	files := fstest.MapFS{}
	h := placement.Host{Sysfs: files}
	for cpu := range 16 {
		h.CPUs = append(h.CPUs, cpu)
		core := cpu % 8
		for name, text := range map[string]any{
			"topology/thread_siblings_list": fmt.Sprintf("%d,%d", core, core+8),
			"topology/physical_package_id":  core / 4,
			fmt.Sprint("node", core/2):      "",
			"cache/index3/level":            3,
			"cache/index3/shared_cpu_list":  core / 4,
		} {
			files[fmt.Sprintf("cpu%d/%s", cpu, name)] = &fstest.MapFile{Data: fmt.Appendln(nil, text)}
		}
	}
	return h
}

func policy(mapping, binding string) (p placement.Policy) {
	if mapping != "" {
		must.Do(p.Mapping.Set(mapping))
	}
	if binding != "" {
		must.Do(p.Binding.Set(binding))
	}
	return p
}

func TestPins(t *testing.T) {
	const socket0, socket1 = "[0 1 2 3 8 9 10 11]", "[4 5 6 7 12 13 14 15]"
	for _, c := range []struct {
		mapping, binding string
		slots            int
		want             string
	}{
		{"", "", 16, ""},
		{"node", "", 16, ""},
		{"socket", "none", 16, ""},
		{"", "core", 16, "[0] [1] [2]"},
		{"core", "", 16, "[0] [1] [2]"},
		{"slot:PE=3", "", 5, "[0 1 2] [3 4 5] [6 7 8]"},
		{"core:pe=2,oversubscribe", "hwthread", 8, "[0 1] [2 3] [4 5]"},
		{"", "socket", 16, socket0 + " " + socket1 + " " + socket0},
		{"package", "", 16, socket0 + " " + socket1 + " " + socket0},
		{"node", "l3cache", 16, socket0 + " " + socket1 + " " + socket0},
		{"slot", "numa", 16, "[0 1 8 9] [0 1 8 9] [2 3 10 11]"},
		{"", "numa", 16, "[0 1 8 9] [2 3 10 11] [4 5 12 13]"},
		{"socket", "core", 16, "[0] [4] [1]"},
		{"numa:PE=2", "", 8, "[0 1] [2 3] [4 5]"},
		{"ppr:2:socket", "", 4, socket0 + " " + socket0 + " " + socket1},
		{"ppr:2:socket:PE=2", "", 4, "[0 1] [2 3] [4 5]"},
		{"ppr:2:core", "hwthread", 16, "[0] [8] [1]"},
		{"ppr:3:node", "core", 3, "[0] [1] [2]"},
	} {
		p := policy(c.mapping, c.binding)
		got := fmt.Sprint(must.Get(p.Pins(server(), 3)))
		if slots := p.Slots(server(), 16); got != "["+c.want+"]" || slots != c.slots {
			t.Errorf("--map-by %q --bind-to %q: got %d slots and %s, want %d and %s", c.mapping, c.binding, slots, got, c.slots, c.want)
		}
	}
}

func TestOnlyAllowedCPUsCount(t *testing.T) {
	h := server()
	h.CPUs = []int{1, 5, 9}
	if got := fmt.Sprint(must.Get(policy("", "socket").Pins(h, 2))); got != "[[1 9] [5]]" {
		t.Errorf("got %s", got)
	}
	_, err := policy("socket:PE=2", "").Pins(h, 2)
	if err == nil || !strings.Contains(err.Error(), "cannot have 2 CPUs, as the job may use only 1 in one socket") {
		t.Errorf("got %v", err)
	}
}

func TestDeal(t *testing.T) {
	for _, c := range []struct {
		mapping string
		pes     int
		want    string
	}{
		{"slot", 0, "[0 1 1 1 2 2] <nil>"},
		{"slot", 3, "[0 1 1] <nil>"},
		{"slot", 8, "[0 0 1 1 1 1 2 2] <nil>"},
		{"node", 4, "[0 1 2 1] <nil>"},
		{"node", 8, "[0 1 2 1 2 1 0 1] <nil>"},
		{"ppr:1:socket", 7, "[] --map-by ppr:1:socket has room for 6 PEs, not 7"},
	} {
		if got := fmt.Sprint(policy(c.mapping, "").Mapping.Deal([]int{1, 3, 2}, c.pes)); got != c.want {
			t.Errorf("%s with %d PEs: got %s, want %s", c.mapping, c.pes, got, c.want)
		}
	}
}

func TestNoHostIsOverfullBeforeAllAreFull(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slots, pes := rapid.SliceOfN(rapid.IntRange(1, 9), 1, 9).Draw(t, "slots"), rapid.IntRange(1, 200).Draw(t, "pes")
		hostOf := must.Get(policy(rapid.SampledFrom([]string{"slot", "node"}).Draw(t, "mapping"), "").Mapping.Deal(slots, pes))
		var full, begun []int
		for host, n := range slots {
			count := len(placement.RanksOn(host, hostOf))
			full, begun = append(full, count/n), append(begun, (count+n-1)/n)
		}
		if len(hostOf) != pes || slices.Max(begun) > slices.Min(full)+1 {
			t.Fatalf("dealt %v", hostOf)
		}
	})
}

func FuzzMapping(f *testing.F) {
	for _, seed := range []string{"slot", "ppr:2:socket:PE=4", ":OVERSUBSCRIBE", "ppr:0:node", "ppr:2", "node:span", "numa:PE=99999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, second placement.Mapping
		if first.Set(text) != nil {
			return
		}
		if err := second.Set(first.String()); err != nil || second != first {
			t.Errorf("%q reads as %v, and then as %v, %v", text, first, second, err)
		}
		_, _ = placement.Policy{Mapping: first}.Pins(server(), 5)
	})
}
