package pmi

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMappings(t *testing.T) {
	for _, c := range []struct {
		mapping    string
		rank, size int
		want       []int // nil for an error
	}{
		{"(vector,(0,1,1))", 1, 3, []int{0, 1, 2}},
		{"(vector,(0,2,2))", 2, 4, []int{2, 3}},
		{"(vector,(0,2,1))", 1, 5, []int{1, 3}},
		{"(vector,(0,1,2),(1,1,1))", 0, 5, []int{0, 1, 3, 4}},
		{"(vector,0,1,1,0)", 3, 4, []int{0, 3}},
		{"(vector,2,[(0,2,1),1]x2,2)", 2, 8, []int{2, 3, 5, 6}},
		{"(vector,[[(0,2147483647,2147483647)]x2147483647]x2147483647)", 0, 2, []int{0, 1}},
		{"", 0, 1, nil},
		{"(vector)", 0, 1, nil},
		{"(vector,(0,0,1))", 0, 1, nil},
		{"(vector,(0,1,-1))", 0, 1, nil},
		{"(vector,[0]x0)", 0, 1, nil},
		{"(vector,(0,2,2),(2,1", 0, 4, nil},
		{"(vector,(0,2,2))x", 0, 4, nil},
	} {
		got, err := neighboursInMapping(c.mapping, c.rank, c.size)
		if !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%q, PE %d of %d: got %v and %v, want %v", c.mapping, c.rank, c.size, got, err, c.want)
		}
	}
}

func TestAnyPlacementSurvivesBothForms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var hosts []int
		mapping := "(vector"
		for range rapid.IntRange(1, 5).Draw(t, "blocks") {
			block := rapid.SliceOfN(rapid.IntRange(1, 4), 3, 3).Draw(t, "block")
			mapping += fmt.Sprintf(",(%d,%d,%d)", block[0], block[1], block[2])
			for host := range block[1] {
				hosts = append(hosts, slices.Repeat([]int{block[0] + host}, block[2])...)
			}
		}
		hosts = slices.Repeat(hosts, 3)
		size := rapid.IntRange(1, len(hosts)).Draw(t, "size")
		rank := rapid.IntRange(0, size-1).Draw(t, "rank")
		var want []int
		var list []string
		for other, host := range hosts[:size] {
			if host == hosts[rank] {
				want, list = append(want, other), append(list, fmt.Sprint(other))
			}
		}
		if got, err := neighboursInMapping(mapping+")", rank, size); !slices.Equal(got, want) {
			t.Errorf("%s): got %v and %v, want %v", mapping, got, err, want)
		}
		shuffled := strings.Join(rapid.Permutation(list).Draw(t, "order"), ",")
		if got, err := neighboursInList(shuffled, rank, size); !slices.Equal(got, want) {
			t.Errorf("%s: got %v and %v, want %v", shuffled, got, err, want)
		}
	})
}

func FuzzNeighbours(f *testing.F) {
	for _, seed := range []string{"(vector,(0,2,4))", "(vector,2,[(0,2,1),1]x2)", "0,2,1", "1,9", ""} {
		f.Add(seed, uint8(1), uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, below, above uint8) {
		rank, size := int(below), int(below)+1+int(above)
		for _, parse := range []func(string, int, int) ([]int, error){neighboursInMapping, neighboursInList} {
			got, err := parse(text, rank, size)
			if err == nil && (!slices.IsSorted(got) || !slices.Contains(got, rank) || got[0] < 0 || got[len(got)-1] >= size) {
				t.Errorf("PE %d of %d has the neighbours %v", rank, size, got)
			}
		}
	})
}

func FuzzReply(f *testing.F) {
	for _, seed := range []string{"cmd=get_result rc=0 msg=success value=a=b\n", "cmd=get_result rc=-1 msg=not found\n", "cmd=barrier_out\n", "=\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		reply, err := parseReply(line, "get_result")
		if err != nil {
			if text := err.Error(); strings.Contains(text, "\n") || len(text) > 1500 {
				t.Errorf("the error is not one short line: %q", text)
			}
			return
		}
		if rc, ok := reply["rc"]; reply["cmd"] != "get_result" || ok && rc != "0" {
			t.Errorf("%v passed for a success", reply)
		}
		for key, value := range reply {
			if !slices.Contains(strings.Fields(line), key+"="+value) {
				t.Errorf("%s=%s is not in the line", key, value)
			}
		}
	})
}
