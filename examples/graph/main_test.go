package main

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/examples/graph/graphs"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// serially returns each vertex's level, component and rank, by the plainest means.
func serially(edges [][2]uint64) map[uint64][3]float64 {
	label, level, rank, degree := map[uint64]uint64{}, map[uint64]int{}, map[uint64]float64{}, map[uint64]float64{}
	for _, e := range edges {
		label[e[0]], label[e[1]] = e[0], e[1]
		degree[e[0]]++
	}
	n := float64(len(label))
	level[slices.Min(slices.Collect(maps.Keys(label)))] = 1
	for step := range 200 {
		next, stranded := map[uint64]float64{}, 0.0
		for v := range label {
			if step == 0 {
				rank[v] = 1 / n
			}
			if degree[v] == 0 {
				stranded += rank[v]
			}
		}
		for _, e := range edges {
			least := min(label[e[0]], label[e[1]])
			label[e[0]], label[e[1]] = least, least
			if level[e[0]] == step+1 && level[e[1]] == 0 {
				level[e[1]] = step + 2
			}
			next[e[1]] += rank[e[0]] / degree[e[0]]
		}
		for v := range label {
			rank[v] = (1-graphs.Damping)/n + graphs.Damping*(next[v]+stranded/n)
		}
	}
	results := map[uint64][3]float64{}
	for v := range label {
		results[v] = [3]float64{float64(level[v] - 1), float64(label[v]), rank[v]}
	}
	return results
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "edges.txt")
	must.Do(os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestAgainstSerialAnswer(t *testing.T) {
	r, text := rand.New(rand.NewPCG(1, 2)), "# Directed graph\n# FromNodeId\tToNodeId\n"
	edges := [][2]uint64{{5, 7e9}, {5, 14e9}, {5, 21e9}}
	for range 1100 {
		edges = append(edges, [2]uint64{r.Uint64N(900) * 7e9, r.Uint64N(900) * 7e9})
	}
	edges = slices.DeleteFunc(edges, func(e [2]uint64) bool { return e[0] == 0 || e[1] == 0 })
	for _, e := range edges {
		text += fmt.Sprintf("%d\t%d\r\n", e[0], e[1])
	}
	input, want := file(t, text), serially(edges)
	for _, n := range []int{1, 2, 5} {
		testjob.Run(t, n, testjob.Build(t, "."), "-o", input+".tsv", input).Output(t)
		lines := strings.Split(strings.TrimSpace(string(must.Get(os.ReadFile(input+".tsv")))), "\n")[1:]
		if len(lines) != len(want) {
			t.Fatalf("%d PEs: got %d vertices, want %d", n, len(lines), len(want))
		}
		for i, id := range slices.Sorted(maps.Keys(want)) {
			var gotID uint64
			var got [3]float64
			must.Get(fmt.Sscan(lines[i], &gotID, &got[0], &got[1], &got[2]))
			if w := want[id]; gotID != id || got[0] != w[0] || got[1] != w[1] || math.Abs(got[2]/w[2]-1) > 1e-5 {
				t.Fatalf("%d PEs: got %s, want %d %v", n, lines[i], id, w)
			}
		}
	}
}

func TestSummary(t *testing.T) {
	const want = "4 vertices, 4 edges\nBFS from 9 reaches 2 vertices in 2 levels, which start [1 1]\n2 components, the largest with 2 vertices\n" +
		"PageRank 0.25: vertex 1\nPageRank 0.25: vertex 2\nPageRank 0.25: vertex 8\nPageRank 0.25: vertex 9\n"
	for _, text := range []string{"# Undirected graph: g.txt\n1 2 1700000000\n\n8  9", "\ufeffnode_1,node_2\n1,2\n2,1\n8,9\n9,8\n"} {
		if got := testjob.Run(t, 3, testjob.Build(t, "."), "-root", "9", file(t, text)).Output(t); got != want {
			t.Errorf("%q gave\n%s", text, got)
		}
	}
}

func TestBadInput(t *testing.T) {
	program := testjob.Build(t, ".")
	testjob.Run(t, 2, program, file(t, "1 2\n3 4\n5 x\n")).WantFailure(t, `.*edges.txt:3: want two whole numbers below 2\^64, got "5 x"`)
	testjob.Run(t, 2, program, file(t, "# nothing\n")).WantFailure(t, `.*the input has no edges`)
	testjob.Run(t, 2, program, "-root", "7", file(t, "1 2")).WantFailure(t, `.*the graph has no vertex 7`)
}
