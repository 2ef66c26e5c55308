// Package table is a hash table whose keys are bytes. Unlike Go's map, it lets the cache misses of many
// keys overlap, allocates nothing for each key, and leaves no garbage as it grows.
package table

import (
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"reflect"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
)

// A Table probes linearly. A deleted key leaves a tombstone, so that no other moves during a loop over them.
type Table[V any] struct {
	store
	// loops is shared with the loops that are on the present pages.
	loops *loops
}

// A store is the part of a table that does not depend on the type of its values.
type store struct {
	layout
	seed       Seed // random, so that no choice of keys makes it slow
	pages      []*page
	spare      []*page
	shares     int
	slots      uint
	len, taken int   // taken counts tombstones too
	long       arena // a long key's slot has its hash in Low, and its place here in High
}

type loops struct {
	count atomic.Int32
	long  arena // as it was when the pages were replaced
}

// AnySize is the key size of a table whose keys vary in length.
const AnySize = -1

// New returns an empty table for keys of so many bytes. It is one of so many, which have even shares of all keys.
func New[V any](keySize, shares int) *Table[V] {
	t := &Table[V]{store: store{shares: shares}, loops: new(loops)}
	t.layout, t.seed = layoutOf(keySize, reflect.TypeFor[V]()), Seed{rand.Uint64(), rand.Uint64(), Fixed[2]}
	t.rebuild()
	return t
}

// Len returns the number of keys.
func (t *Table[V]) Len() int { return t.len }

// A Probe is a key that is ready to be looked up.
type Probe struct {
	key  Key
	long string
	hash uint64
}

// Short readies a short key.
func (s *store) Short(p *Probe, k Key) {
	k.High &= s.mask.High // a slot for keys of one size has no length
	p.key, p.hash = k, s.seed.Short(k)
}

// Long readies a long key.
func (s *store) Long(p *Probe, key string) {
	p.hash, p.long = s.seed.Long(key), key
	p.key = Key{p.hash, Long}
}

// Any readies a key of any length.
func (s *store) Any(p *Probe, key string) {
	if len(key) > ShortUpTo {
		s.Long(p, key)
	} else {
		s.Short(p, Short(key))
	}
}

// home returns the number of a key's first slot. It rises with the hash, so keys keep their order as the table grows.
func (s *store) home(hash uint64) uint { return uint(Pick(hash, int(s.slots))) }

func tagOf(hash uint64) byte { return live | byte(hash) }

// nextWindow stops at the start of each page.
func (s *store) nextWindow(i uint) uint {
	if i = min(i+window, i|(pageSlots-1)+1); i == s.slots {
		return 0
	}
	return i
}

// Touch starts to load a key's slots. The caller must keep the result, or the compiler drops the load.
func (s *store) Touch(p *Probe) byte { return s.touch(p.hash) }

func (s *store) touch(hash uint64) byte {
	i := s.home(hash)
	page := s.pages[i/pageSlots]
	touch(s.slot(page, i))
	return page.tags[i%pageSlots]
}

// HasLongKeys reports whether TouchBytes is of any use.
func (s *store) HasLongKeys() bool { return s.long.size > 0 }

// TouchBytes follows Touch, and does the same for the bytes of a long key.
func (s *store) TouchBytes(p *Probe) byte {
	i := s.home(p.hash)
	page := s.pages[i/pageSlots]
	if matches := zeros(page.tagsFrom(i) ^ uint64(tagOf(p.hash))*eachByte); matches != 0 {
		if k := s.key(s.slot(page, i+first(matches))); k.Low == p.hash && k.IsLong() {
			b := s.long.from(k)
			return b[0] + b[min(len(p.long), len(b)-1)]
		}
	}
	return 0
}

// searchLong returns a key's slot and its number, or nil and the number of the first empty one.
func (s *store) searchLong(hash uint64, long string) (slot, uint) {
	wanted := uint64(tagOf(hash)) * eachByte
	for i := s.home(hash); ; i = s.nextWindow(i) {
		page := s.pages[i/pageSlots]
		tags := page.tagsFrom(i)
		for matches := zeros(tags ^ wanted); matches != 0; matches &= matches - 1 {
			at := i + first(matches)
			if found := s.slot(page, at); s.holdsLong(found, hash, long) {
				return found, at
			}
		}
		if empties := zeros(tags); empties != 0 {
			return nil, i + first(empties)
		}
	}
}

// searchShort does the same with no call, and so keeps all in registers. A function that chose between the two would not inline.
func (s *store) searchShort(hash uint64, k Key) (slot, uint) {
	wanted := uint64(tagOf(hash)) * eachByte
	for i := s.home(hash); ; i = s.nextWindow(i) {
		page := s.pages[i/pageSlots]
		tags := page.tagsFrom(i)
		for matches := zeros(tags ^ wanted); matches != 0; matches &= matches - 1 {
			at := i + first(matches)
			if found := s.slot(page, at); s.key(found) == k {
				return found, at
			}
		}
		if empties := zeros(tags); empties != 0 {
			return nil, i + first(empties)
		}
	}
}

func (s *store) holdsLong(at slot, hash uint64, key string) bool {
	if s.isWide {
		return string(s.keyBytes(at)) == key
	}
	k := s.key(at)
	return k.Low == hash && k.IsLong() && string(s.long.bytes(k)) == key
}

// firstFree takes a tombstone too. Otherwise a key that comes and goes would leave a row of them, and search it each time.
func (s *store) firstFree(hash uint64) uint {
	for i := s.home(hash); ; i = s.nextWindow(i) {
		if free := zeros(s.pages[i/pageSlots].tagsFrom(i) &^ (tombstone * eachByte)); free != 0 {
			return i + first(free)
		}
	}
}

func (t *Table[V]) valueIfAny(s slot, _ uint) *V {
	if s == nil {
		return nil
	}
	return t.value(s)
}

// Find returns a key's value, or nil. It is valid until the next Put or Delete.
func (t *Table[V]) Find(p *Probe) *V {
	if p.key.IsLong() {
		return t.valueIfAny(t.searchLong(p.hash, p.long))
	}
	return t.valueIfAny(t.searchShort(p.hash, p.key))
}

// FindShort is Find for a short key with no probe.
func (t *Table[V]) FindShort(k Key) *V {
	k.High &= t.mask.High
	hash := t.seed.Short(k)
	t.touch(hash) // so that the misses on the tag and on the slot overlap
	return t.valueIfAny(t.searchShort(hash, k))
}

// FindAny is Find for a key with no probe.
func (t *Table[V]) FindAny(key string) *V {
	if len(key) <= ShortUpTo {
		return t.FindShort(Short(key))
	}
	hash := t.seed.Long(key)
	t.touch(hash)
	return t.valueIfAny(t.searchLong(hash, key))
}

// Put stores v, or merges it with the key's value.
func (t *Table[V]) Put(p *Probe, v V, merge func(a, b V) V) {
	var s slot
	var i uint
	if p.key.IsLong() {
		s, i = t.searchLong(p.hash, p.long)
	} else {
		s, i = t.searchShort(p.hash, p.key)
	}
	if s != nil {
		old := t.value(s)
		*old = merge(*old, v)
		return
	}
	*t.newValue(t.insert(p, i)) = v
	if t.isFull() {
		t.rebuild()
	}
}

// insert adds a key whose search has ended at slot i.
func (s *store) insert(p *Probe, i uint) slot {
	if s.taken > s.len {
		i = s.firstFree(p.hash)
	}
	page := s.pages[i/pageSlots]
	if page.tags[i%pageSlots] == empty {
		s.taken++
	}
	page.tags[i%pageSlots] = tagOf(p.hash)
	s.len++
	at := s.slot(page, i)
	switch {
	case s.isWide:
		copy(s.keyBytes(at), p.long)
	case p.key.IsLong():
		s.setKey(at, Key{p.hash, s.long.keep(p.long)})
	default:
		s.setKey(at, p.key)
	}
	return at
}

// Delete removes a key, if it is there.
func (t *Table[V]) Delete(p *Probe) {
	var s slot
	var i uint
	if p.key.IsLong() {
		s, i = t.searchLong(p.hash, p.long)
	} else {
		s, i = t.searchShort(p.hash, p.key)
	}
	if s == nil {
		return
	}
	if p.key.IsLong() && !t.isWide {
		t.long.garbage += sizeInArena(p.long)
	}
	t.clearValue(s)
	t.pages[i/pageSlots].tags[i%pageSlots] = tombstone
	t.len--
	if t.isWasteful() {
		t.rebuild()
	}
}

// All yields each key's bytes, which never change, and its value. As with Go's maps, the table may change meanwhile.
func (t *Table[V]) All() iter.Seq2[[]byte, V] {
	return func(yield func([]byte, V) bool) {
		var copies []byte
		mine := t.loops
		mine.count.Add(1)
		defer mine.count.Add(-1)
		for _, page := range t.pages {
			for i := range uint(pageSlots) {
				if page.tags[i] < live {
					continue
				}
				s, long := t.slot(page, i), &mine.long
				if mine == t.loops {
					long = &t.long
				}
				key, value := t.lastingKey(s, long, &copies), t.value(s)
				if mine != t.loops {
					value = t.FindAny(mem.String(key))
				}
				if value != nil && !yield(key, *value) {
					return
				}
			}
		}
	}
}

// lastingKey returns a slot's key. It adds to copies one that lies in the slot.
func (s *store) lastingKey(at slot, long *arena, copies *[]byte) []byte {
	k, length := s.key(at), s.width
	if k.IsLong() {
		return long.bytes(k)
	}
	if cap(*copies)-len(*copies) < widestKey {
		*copies = make([]byte, 0, 1<<10)
	}
	key := (*copies)[len(*copies):]
	if s.isWide {
		key = append(key, s.keyBytes(at)...)
	} else {
		key = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(key, k.Low), k.High)
	}
	if k.Len() >= 0 { // or else all keys have one size
		length = k.Len()
	}
	*copies = (*copies)[:len(*copies)+length]
	return key[:length]
}
