package main

import (
	"cmp"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func counting[K comparable](keys func(items int) []K) func(*shmem.PE, int) (spread, plain func() int) {
	return func(pe *shmem.PE, items int) (spread, plain func() int) {
		all := keys(items)
		return func() int {
				m := must.Get(dist.NewMap[K](pe, func(a, b int) int { return a + b }))
				defer m.Free()
				for _, key := range shareOf(pe, all) {
					m.Add(key, 1)
				}
				first := []int{0}
				distinct := m.Len()
				if pe.Rank() == 0 {
					m.Get(all[:1], first, nil)
					first[0] += distinct
				}
				return first[0]
			}, func() int {
				m := map[K]int{}
				for _, key := range all {
					m[key]++
				}
				return len(m) + m[all[0]]
			}
	}
}

func each[K any](key func(r *rand.Rand, i int) K) func(int) []K {
	return func(items int) []K { return generate(items, key) }
}

// wordsOfGo returns the first words of Go's sources, repeated if they are too few.
func wordsOfGo(items int) (words []string) {
	root := strings.TrimSpace(string(must.Get(exec.Command("go", "env", "GOROOT").Output())))
	for len(words) < items {
		must.Do(filepath.WalkDir(root+"/src/", func(path string, _ fs.DirEntry, err error) error {
			if err != nil || len(words) >= items {
				return cmp.Or(err, filepath.SkipAll)
			}
			if strings.HasSuffix(path, ".go") {
				text, _ := os.ReadFile(path) // a folder gives none
				words = slices.AppendSeq(words, strings.FieldsSeq(string(text)))
			}
			return nil
		}))
	}
	return words[:items]
}

// kmers returns the 21-mers of reads that cover a genome five times.
func kmers(items int) []string {
	genome := string(generate(items/5+120, func(r *rand.Rand, _ int) byte { return "ACGT"[r.IntN(4)] }))
	start := 0
	return generate(items, func(r *rand.Rand, i int) string {
		if i%100 == 0 {
			start = r.IntN(items / 5)
		}
		return genome[start+i%100:][:21]
	})
}

type place struct {
	x, y int32
	name string
}

var mapRows = []row{
	{"count/words", "Go's map", 1e7, counting(wordsOfGo)},
	{"count/21-mers", "Go's map", 5e6, counting(kmers)},
	{"count/unique", "Go's map", 2e6, counting(each(func(_ *rand.Rand, i int) string { return strconv.Itoa(i) }))},
	{"count/long", "Go's map", 2e6, counting(each(func(r *rand.Rand, i int) string { return strings.Repeat("/folder", 14) + strconv.Itoa(r.IntN(i/10+1)) }))},
	{"count/hot", "Go's map", 1e7, counting(each(func(*rand.Rand, int) string { return "hot" }))},
	{"count/integers", "Go's map", 5e6, counting(each(func(r *rand.Rand, i int) uint64 { return r.Uint64N(uint64(i/4+1)) << 20 }))},
	{"count/structs", "Go's map", 4e6, counting(each(func(r *rand.Rand, _ int) place { return place{r.Int32N(300), r.Int32N(300), "abc"[r.IntN(3):]} }))},
}
