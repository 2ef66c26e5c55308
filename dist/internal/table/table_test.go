package table

import (
	"maps"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func probe(t *Table[int], key string) *Probe {
	p := new(Probe)
	t.Any(p, key)
	return p
}

func sum(a, b int) int { return a + b }

func TestIsLikeGosMap(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		table, want := New[int](AnySize, 1), map[string]int{}
		for _, n := range rapid.SliceOfN(rapid.IntRange(-40, 40), 0, 2000).Draw(rt, "changes") {
			key := strings.Repeat("k", max(n, -n))
			if n < 0 {
				table.Delete(probe(table, key))
				delete(want, key)
			} else {
				table.Put(probe(table, key), 1, sum)
				want[key]++
			}
		}
		got := map[string]int{}
		for key, v := range table.All() {
			got[string(key)] += v
		}
		if !maps.Equal(got, want) || table.Len() != len(want) {
			rt.Fatalf("got %d keys in %v, want %v", table.Len(), got, want)
		}
	})
}

// A loop yields once each key that was there throughout, and no key that is gone, however the table is rebuilt and compacted meanwhile.
func TestMayChangeDuringALoop(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		table, live, untouched := New[int](AnySize, 1), map[string]bool{}, map[string]bool{}
		change := func(most int) {
			for _, n := range rapid.SliceOfN(rapid.IntRange(-60, 60), most/2, most).Draw(rt, "changes") {
				key := strings.Repeat("k", 5*max(n, -n))
				live[key] = n >= 0
				if live[key] {
					table.Put(probe(table, key), 1, sum)
				} else {
					table.Delete(probe(table, key))
					delete(untouched, key)
				}
			}
		}
		change(30)
		maps.Copy(untouched, live)
		seen := map[string]int{}
		for key := range table.All() {
			if !live[string(key)] {
				rt.Fatalf("got %q, which is not there", key)
			}
			seen[string(key)]++
			change(20)
		}
		for key, wasThere := range untouched {
			if wasThere && seen[key] != 1 {
				rt.Fatalf("got %q %d times", key, seen[key])
			}
		}
	})
}

// Tombstones are counted in place of time, since a search passes those in its way.
func TestKeysThatComeAndGoLeaveFewTombstones(t *testing.T) {
	const lasting, passing = 40_000, 50
	table := New[int](AnySize, 1)
	for i := range lasting {
		table.Put(probe(table, strconv.Itoa(i)), 1, sum)
	}
	for i := range 10_000 {
		table.Put(probe(table, strconv.Itoa(-1-i%passing)), 1, sum)
		table.Delete(probe(table, strconv.Itoa(-1-(i+passing/2)%passing)))
		if tombstones := table.taken - table.len; tombstones > passing {
			t.Fatalf("%d keys left %d tombstones", passing, tombstones)
		}
	}
}
