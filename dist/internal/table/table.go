// Package table is a hash table whose keys are bytes. Unlike Go's map, it lets the cache misses
// of many keys overlap, allocates nothing for each key, and gives the garbage collector none to scan.
package table

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"math/rand/v2"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
)

// A Table uses open addressing. A deleted key leaves a tombstone, so that no other moves during a loop over them.
type Table[V any] struct {
	seed       Seed // random, so that no choice of keys makes it slow
	slots      []slot[V]
	shift      uint // from a hash to its first slot
	len, taken int  // taken counts tombstones too
	// long has each long key's length, as a uvarint, and bytes. They never change, so strings may point there.
	long    []byte
	garbage int // the bytes in long of keys that were deleted
	// lastLong gets what long is when the slots are replaced, for any loop that is still on the old ones.
	lastLong *[]byte
}

// A long key's slot has its hash in Low, and its place in long in High.
type slot[V any] struct {
	Key
	value V
}

func (k Key) isLive() bool { return k.High != 0 && k.High != tombstone }

// New returns an empty table.
func New[V any]() *Table[V] {
	t := &Table[V]{seed: Seed{rand.Uint64(), rand.Uint64(), Fixed[2]}, lastLong: new([]byte)}
	t.rebuild(slotsFor(0))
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
func (t *Table[V]) Short(p *Probe, k Key) { p.key, p.hash = k, t.seed.Short(k) }

// Long readies a long key.
func (t *Table[V]) Long(p *Probe, key string) {
	p.hash, p.long = t.seed.Long(key), key
	p.key = Key{p.hash, Long}
}

// Any readies a key of any length.
func (t *Table[V]) Any(p *Probe, key string) {
	if len(key) > ShortUpTo {
		t.Long(p, key)
	} else {
		t.Short(p, Short(key))
	}
}

// Touch starts to load a key's slots. The caller must keep the result, or the compiler drops the load.
func (t *Table[V]) Touch(p *Probe) uint64 {
	i := p.hash >> (t.shift & 63)
	return t.slots[i].Low + t.slots[(i+2)&uint64(len(t.slots)-1)].High // most searches end by there
}

// HasLongKeys reports whether TouchBytes is of any use.
func (t *Table[V]) HasLongKeys() bool { return len(t.long) > 0 }

// TouchBytes follows Touch, and does the same for the bytes of a long key.
func (t *Table[V]) TouchBytes(p *Probe) uint64 {
	for i := p.hash >> (t.shift & 63); p.key.IsLong() && i < uint64(len(t.slots)) && t.slots[i].High != 0; i++ {
		if s := &t.slots[i]; s.Low == p.hash && s.IsLong() {
			return uint64(t.long[s.High&Number]) + uint64(t.long[s.High&Number+ShortUpTo])
		}
	}
	return 0
}

// search returns the key's slot, or the empty one where it would go.
func (t *Table[V]) search(p *Probe) *slot[V] {
	for i, mask := p.hash>>(t.shift&63), uint64(len(t.slots)-1); ; i = (i + 1) & mask {
		s := &t.slots[i]
		if s.High == 0 || s.Low == p.key.Low && (!p.key.IsLong() && s.High == p.key.High || p.key.IsLong() && s.IsLong() && longKey(t.long, s.Key) == p.long) {
			return s
		}
	}
}

func longKey(long []byte, k Key) string { return Text(longBytes(long, k)) }

func longBytes(long []byte, k Key) []byte {
	b := long[k.High&Number:]
	length, width := binary.Uvarint(b)
	return b[width:][:length]
}

// Find returns a key's value, or nil. It is valid until the next Put.
func (t *Table[V]) Find(p *Probe) *V {
	if s := t.search(p); s.High != 0 {
		return &s.value
	}
	return nil
}

// Put stores v, or merges it with the key's value.
func (t *Table[V]) Put(p *Probe, v V, merge func(a, b V) V) {
	s := t.search(p)
	if s.High != 0 {
		s.value = merge(s.value, v)
		return
	}
	if t.taken > t.len {
		s = t.firstFree(p)
	}
	if s.High == 0 {
		t.taken++
	}
	s.Key, s.value = p.key, v
	if p.key.IsLong() {
		s.High = t.keep(p.long)
	}
	t.len++
	if t.taken > len(t.slots)/8*5 {
		t.rebuild(slotsFor(t.len))
	}
}

// firstFree takes a tombstone too. Otherwise a key that comes and goes would leave a row of them, and search it each time.
func (t *Table[V]) firstFree(p *Probe) *slot[V] {
	i := p.hash >> (t.shift & 63)
	for t.slots[i].isLive() {
		i = (i + 1) & uint64(len(t.slots)-1)
	}
	return &t.slots[i]
}

func (t *Table[V]) keep(key string) (high uint64) {
	if need := binary.MaxVarintLen64 + len(key); cap(t.long)-len(t.long) < need {
		t.long = append(makeLarge[byte](2*len(t.long) + need)[:0], t.long...) // append's smaller steps would copy far more
	}
	high = Long | uint64(len(t.long))
	t.long = append(binary.AppendUvarint(t.long, uint64(len(key))), key...)
	return high
}

// Delete removes a key, if it is there.
func (t *Table[V]) Delete(p *Probe) {
	s := t.search(p)
	if s.High == 0 {
		return
	}
	if s.IsLong() {
		t.garbage += len(binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64), uint64(len(p.long)))) + len(p.long)
	}
	*s = slot[V]{Key: Key{High: tombstone}}
	t.len--
	// To compact visits every slot, so it waits until the garbage is worth that.
	if t.garbage > len(t.long)/2 && t.garbage > len(t.slots)*mem.SizeOf[slot[V]]()/8 {
		t.compact()
	}
	if t.len < len(t.slots)/32 {
		t.rebuild(slotsFor(t.len))
	}
}

// compact moves the long keys to a new place, without the garbage.
func (t *Table[V]) compact() {
	old := t.long
	t.long, t.garbage = makeLarge[byte](len(old) - t.garbage + binary.MaxVarintLen64)[:0], 0
	for i := range t.slots {
		if s := &t.slots[i]; s.IsLong() {
			s.High = t.keep(longKey(old, s.Key))
		}
	}
}

// slotsFor returns a power of two, of which so many keys take at most a third.
func slotsFor(keys int) int { return 1 << bits.Len(uint(max(keys*3, 8))) }

// rebuild moves the keys to so many new slots.
func (t *Table[V]) rebuild(slots int) {
	old := t.slots
	t.slots, t.shift, t.taken = makeLarge[slot[V]](slots), uint(64-bits.TrailingZeros(uint(slots))), t.len
	*t.lastLong, t.lastLong = t.long, new([]byte)
	for i := range old {
		s := old[i]
		if !s.isLive() {
			continue
		}
		hash := s.Low
		if !s.IsLong() {
			hash = t.seed.Short(s.Key)
		}
		at := hash >> t.shift
		for t.slots[at].High != 0 {
			at = (at + 1) & uint64(len(t.slots)-1)
		}
		t.slots[at] = s
	}
}

// All yields each key's bytes, which never change, and its value. As with Go's maps, the table may change meanwhile.
func (t *Table[V]) All() iter.Seq2[[]byte, V] {
	return func(yield func([]byte, V) bool) {
		var short []byte
		slots, lastLong := t.slots, t.lastLong
		for i := range slots {
			s := &slots[i]
			if !s.isLive() {
				continue
			}
			isCurrent, long := &slots[0] == &t.slots[0], *lastLong
			if isCurrent {
				long = t.long
			}
			var key []byte
			if s.IsLong() {
				key = longBytes(long, s.Key)
			} else {
				if cap(short)-len(short) < 16 {
					short = make([]byte, 0, 512)
				}
				key = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(short[len(short):], s.Low), s.High)[:s.Len()]
				short = short[:len(short)+len(key)]
			}
			value := &s.value
			if !isCurrent {
				var p Probe
				t.Any(&p, Text(key))
				value = t.Find(&p)
			}
			if value != nil && !yield(key, *value) {
				return
			}
		}
	}
}

// makeLarge is make for memory that is used all over, where a miss in the TLB would cost as much as the one in the cache.
func makeLarge[T any](n int) []T {
	s := make([]T, n)
	sys.PreferHugePages(mem.Bytes(s))
	return s
}
