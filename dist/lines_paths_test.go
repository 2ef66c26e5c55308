package dist_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/tools/must"
)

func TestLinesOfPartitions(t *testing.T) {
	t.Chdir(t.TempDir())
	writeText("logs/_day=1/a.log", "line")
	for _, path := range []string{"logs", "logs/**/*.log", "logs/*/*.log"} {
		check(path, sortedLines(t, layout{Size: 3, Hosts: 2}, path), []string{"line"})
	}
}

func TestLinesOfFoldersAndGlobs(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range strings.Fields("a.txt b.csv .a.crc _SUCCESS _tmp/c.txt d/e.txt d/f/g.txt run[1]/h.txt run1/i.txt ../outside/j.txt") {
		writeText(name, name)
	}
	must.Do(os.Symlink("../../outside", "d/out"))
	must.Do(os.Symlink("..", "d/f/up"))
	must.Do(os.Symlink("gone", ".dangling"))
	must.Do(os.Link("a.txt", "same.txt"))
	must.Do(syscall.Mkfifo("fifo.txt", 0o644))
	const inD = "../outside/j.txt d/e.txt d/f/g.txt"
	const all = inD + " a.txt b.csv run[1]/h.txt run1/i.txt"
	for paths, want := range map[string]string{
		".":                          all,
		"*":                          all,
		"**":                         all,
		"d d/f . a.txt a.txt":        all,
		"**/*.txt":                   strings.Replace(all, " b.csv", "", 1),
		"d/**/**/?.txt":              inD,
		"?/":                         inD,
		"*.{txt,csv}":                "a.txt b.csv",
		"[!a].*":                     "b.csv",
		"_tmp .a.crc":                "_tmp/c.txt .a.crc",
		"_* .*.crc":                  "_SUCCESS _tmp/c.txt .a.crc",
		"{run1,_tmp}/*":              "run1/i.txt _tmp/c.txt",
		"run[1] run[1]/*.txt":        "run[1]/h.txt",
		"run[12]":                    "run1/i.txt",
		"d/out/../outside/*":         "../outside/j.txt",
		must.Get(os.Getwd()) + "/b*": "b.csv",
	} {
		check(paths, sortedLines(t, layout{Size: 3}, strings.Fields(paths)...), slices.Sorted(strings.FieldsSeq(want)))
	}
}

// The model is a graph: a file is read once if some path leads to it through names that are not hidden.
func TestLinesReadEachReachableFileOnce(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		const folders, nodes = 4, 10 // the other nodes are files
		dir, children := outer.TempDir(), map[int][]int{}
		pathOf := func(node int) string { return fmt.Sprint(dir, "/", node) }
		for node := range nodes {
			if node < folders {
				must.Do(os.Mkdir(pathOf(node), 0o755))
			} else {
				writeText(pathOf(node), fmt.Sprintln(node))
			}
		}
		for i := range rapid.IntRange(5, 25).Draw(t, "links") {
			from, to := rapid.IntRange(0, folders-1).Draw(t, "from"), rapid.IntRange(0, nodes-1).Draw(t, "to")
			prefix, link := rapid.SampledFrom([]string{"", "", "[", ".", "_"}).Draw(t, "prefix"), os.Symlink
			if to >= folders && rapid.Bool().Draw(t, "hard") {
				link = os.Link
			}
			must.Do(link(pathOf(to), fmt.Sprint(pathOf(from), "/", prefix, i)))
			if prefix != "." && prefix != "_" {
				children[from] = append(children[from], to)
			}
		}
		var paths, want []string
		queue, reached := rapid.SliceOfN(rapid.IntRange(0, nodes-1), 1, 4).Draw(t, "paths"), map[int]bool{}
		for _, node := range queue {
			paths = append(paths, pathOf(node))
			if node < folders && rapid.Bool().Draw(t, "glob") {
				paths[len(paths)-1] += "/**"
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			if !reached[queue[0]] {
				queue, reached[queue[0]] = append(queue, children[queue[0]]...), true
			}
		}
		for _, node := range slices.Sorted(maps.Keys(reached)) {
			if node >= folders {
				want = append(want, fmt.Sprint(node))
			}
		}
		check("lines", sortedLines(t, layouts.Draw(t, "layout"), paths...), want)
	})
}
