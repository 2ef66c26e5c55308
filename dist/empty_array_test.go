package dist_test

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

type keyWithEmptyArrays struct {
	Before [0]string
	Number int32
	After  [2][0]string
}

type valueWithEmptyArrays struct {
	_     [0]func() // the usual way to forbid ==
	Pairs [0][]paddedPair
	Keys  []keyWithEmptyArrays
	Name  string
	Rows  [0][]int
}

// travels sends a value to the next PE, and saves and loads it in a slice and in a map.
func travels[K comparable, V any](pe *shmem.PE, path string, key K, value V) {
	want := []V{value, value, value}
	var got []V
	box := must.Get(dist.NewMailbox(pe, func(_ int, batch []V) {
		check("messages", batch, want[:len(batch)])
		got = append(got, batch...)
	}))
	defer box.Free()
	m := must.Get(dist.NewMap[K, V](pe, nil))
	defer m.Free()
	for _, v := range want {
		box.Send((pe.Rank()+1)%pe.Size(), v)
		m.Add(key, v)
	}
	dist.Wait(pe)
	check("number of messages", len(got), len(want))

	check("Save", dist.Save(pe.World(), path, &want, m), nil)
	m.Delete(key)
	got = nil
	check("Load", dist.Load(pe.World(), path, &got, m), nil)
	entries := map[K]V{}
	if dist.Owner(pe, key) == pe.Rank() {
		entries[key] = value
	}
	check("slice and map", []any{got, maps.Collect(m.Local())}, []any{want, entries})
}

func TestEmptyArraysTravelAndLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		key := keyWithEmptyArrays{Number: 7}
		travels(pe, path, [0]string{}, [0]string{})
		travels(pe, path, [3][0]string{}, [0][]int{})
		travels(pe, path, struct{ Names [0]string }{}, [2]struct{ Pairs [0][]paddedPair }{})
		travels(pe, path, "name", [][0]string{{}, {}})
		travels(pe, path, key, key)
		travels(pe, path, key, valueWithEmptyArrays{Keys: []keyWithEmptyArrays{key, {Number: 8}}, Name: "é"})
	})
}

func TestEmptyArraysHideNoPointer(t *testing.T) {
	type tree struct{ Children [0][]tree }
	path := filepath.Join(t.TempDir(), "saved")
	layout{Size: 1}.run(t, func(pe *shmem.PE) {
		wantErrorText(dist.Save(pe.World(), path, &[]tree{}), "is a []dist_test.tree inside a []dist_test.tree")
		wantErrorText(dist.Save(pe.World(), path, &[][][0]*int{}), "[i][i] is a pointer")
	})
}
