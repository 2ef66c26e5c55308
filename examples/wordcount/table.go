package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"slices"
)

// A record starts with a count and a length, of 8 bytes each, and then a word of that length.
type record []byte

const headerSize = 16

func (r record) count() uint64 { return binary.LittleEndian.Uint64(r) }
func (r record) size() int     { return headerSize + int(binary.LittleEndian.Uint64(r[8:])) }
func (r record) word() []byte  { return r[headerSize:r.size()] }

// records lie one after the other. They hold no pointers, so PEs can exchange them as they are.
type records []byte

func (rs records) all() iter.Seq[record] {
	return func(yield func(record) bool) {
		for r := record(rs); len(r) > 0 && yield(r[:r.size()]); r = r[r.size():] {
		}
	}
}

// commonest returns the n records with the highest counts, in order. Ties go by the words' bytes.
func (rs records) commonest(n int) records {
	order := func(a, b record) int {
		if a.count() != b.count() {
			return cmp.Compare(b.count(), a.count())
		}
		return bytes.Compare(a.word(), b.word())
	}
	var best []record
	for r := range rs.all() {
		if len(best) < n || order(r, best[n-1]) < 0 {
			i, _ := slices.BinarySearchFunc(best, r, order)
			best = slices.Insert(best, i, r)
			best = best[:min(len(best), n)]
		}
	}
	return records(slices.Concat(best...))
}

// A table counts words. Unlike a map, it allocates nothing for each word, and
// gives the garbage collector nothing to scan.
type table struct {
	records records
	len     int
	slots   []slot // open addressing; a power of two, and at most half full
	pending []addition
	touched uint64 // keeps the compiler from dropping flush's loads
}

const batchSize = 64

type addition struct {
	word    []byte
	n, hash uint64
}

type slot struct {
	hash uint64 // zero if the slot is empty
	at   int    // in records
}

var seed = maphash.MakeSeed()

func newTable() *table { return &table{slots: make([]slot, 64)} }

// add counts a word n more times. The word must stay unchanged until the next flush.
func (t *table) add(word []byte, n uint64) {
	if t.pending = append(t.pending, addition{word, n, maphash.Bytes(seed, word) | 1<<63}); len(t.pending) == batchSize {
		t.flush()
	}
}

// flush makes the pending additions. It first touches all their slots, so that
// the cache misses overlap, which would otherwise take most of the time.
func (t *table) flush() {
	for _, a := range t.pending {
		t.touched += t.slots[a.hash&uint64(len(t.slots)-1)].hash
	}
	for _, a := range t.pending {
		t.insert(a.word, a.n, a.hash)
	}
	t.pending = t.pending[:0]
}

func (t *table) insert(word []byte, n, hash uint64) {
	mask := uint64(len(t.slots) - 1)
	i := hash & mask
	for ; t.slots[i].hash != 0; i = (i + 1) & mask {
		if s := t.slots[i]; s.hash == hash {
			if r := record(t.records[s.at:]); bytes.Equal(r.word(), word) {
				binary.LittleEndian.PutUint64(r, r.count()+n)
				return
			}
		}
	}
	t.slots[i] = slot{hash, len(t.records)}
	if need := headerSize + len(word); cap(t.records)-len(t.records) < need {
		t.records = slices.Grow(t.records, len(t.records)+need) // append's smaller steps would copy far more
	}
	t.records = binary.LittleEndian.AppendUint64(t.records, n)
	t.records = binary.LittleEndian.AppendUint64(t.records, uint64(len(word)))
	t.records = append(t.records, word...)
	if t.len++; t.len > len(t.slots)/2 {
		t.grow()
	}
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]slot, 2*len(old))
	mask := uint64(len(t.slots) - 1)
	for _, s := range old {
		if s.hash != 0 {
			i := s.hash & mask
			for t.slots[i].hash != 0 {
				i = (i + 1) & mask
			}
			t.slots[i] = s
		}
	}
}

func (t *table) merge(rs records) {
	for r := range rs.all() {
		t.add(r.word(), r.count())
	}
	t.flush()
}

func (t *table) reset() {
	t.records, t.len = t.records[:0], 0
	clear(t.slots)
}
