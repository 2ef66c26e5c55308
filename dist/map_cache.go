package dist

import (
	"math/bits"

	"github.com/farside/farside/dist/internal/table"
	"github.com/farside/farside/internal/base/mem"
)

// A cache lets the sender merge the values of frequent keys, which would otherwise flood their owners.
// Each key has one entry that it may take, and sends away the key that was there.
type cache[V any] struct {
	short                 []shortEntry[V]
	long                  []longEntry[V]
	shortTaken, longTaken []int32
	inUse                 []shortEntry[V] // short, or nil while the cache rests
	// Adds come in spells, after each of which the PE looks at incoming messages. Credit is how many are left of this one; see beginChange.
	credit, misses int
	restsFor       int // spells; below zero, minus how many it has been in use for
}

type shortEntry[V any] struct {
	table.Key // zero if it has none
	value     V
}

type longEntry[V any] struct {
	key   []byte // empty if it has none
	hash  uint64
	value V
}

const (
	cacheBytes    = 512 << 10 // for short keys; it stays in the second-level cache
	longShare     = 16        // there is one entry for a long key for so many of those
	longestCached = 256
	addsPerSpell  = 8 << 10
	spellsOfRest  = 30
	spellsToFill  = 1
)

// prepare reports whether there is a cache. A value with strings or slices must be copied, so it goes at once.
func (m *adder[K, V]) prepare() bool {
	m.out.CheckLive(m.out.Call)
	if !m.arePlain {
		return false
	}
	entries := 1 << bits.Len(uint(cacheBytes/mem.SizeOf[shortEntry[V]]()/2))
	m.short, m.long = make([]shortEntry[V], entries), make([]longEntry[V], max(entries/longShare, 1))
	m.inUse, m.restsFor = m.short, 0
	return true
}

func (m *adder[K, V]) bypasses() bool { return m.inUse == nil && (m.short != nil || !m.prepare()) }

func (m *adder[K, V]) addShort(k table.Key, hash uint64, v V) {
	credit := m.beginChange(addCall)
	if m.bypasses() {
		m.sendShort(k, hash, &v)
		m.endAdd(credit)
		return
	}
	i := int(hash) & (len(m.short) - 1)
	switch e := &m.short[i]; {
	case e.Key == k:
		e.value = m.merge(e.value, v)
	case e.High == 0:
		m.take(&m.shortTaken, i)
		e.Key, e.value = k, v
	default:
		m.misses++
		m.sendShort(e.Key, table.Fixed.Short(e.Key), &e.value)
		e.Key, e.value = k, v
	}
	m.endAdd(credit)
}

func (m *adder[K, V]) addLong(key string, v V) {
	credit, hash := m.beginChange(addCall), table.Fixed.Long(key)
	if len(key) > longestCached || m.bypasses() {
		m.sendLong(key, hash, &v)
		m.endAdd(credit)
		return
	}
	i := int(hash) & (len(m.long) - 1)
	if e := &m.long[i]; e.hash == hash && string(e.key) == key {
		e.value = m.merge(e.value, v)
	} else {
		if len(e.key) == 0 {
			m.take(&m.longTaken, i)
		} else {
			m.misses++
			m.sendLong(mem.String(e.key), e.hash, &e.value)
		}
		e.key, e.hash, e.value = append(e.key[:0], key...), hash, v
	}
	m.endAdd(credit)
}

func (m *adder[K, V]) take(taken *[]int32, i int) {
	if len(*taken) == 0 {
		m.out.CheckLive(m.out.Call)
		m.out.Hold()
	}
	*taken, m.misses = append(*taken, int32(i)), m.misses+1
}

func (m *adder[K, V]) endAdd(credit int) {
	if credit > 1 {
		m.endChange(addCall, credit-1)
		m.out.KeepUp(addCall)
	} else {
		m.endSpell()
		m.endChange(addCall, addsPerSpell)
		m.out.CatchUp(addCall)
	}
}

// endSpell rests a cache that hardly ever hits. The larger the job, the rarer a key that can flood its owner.
func (m *adder[K, V]) endSpell() {
	m.restsFor--
	if hits := addsPerSpell - m.misses; m.restsFor < -spellsToFill && 4*hits*len(m.out.Lanes) < addsPerSpell {
		m.evictAll() // or the adds that now pass the cache by would overtake these
		m.inUse, m.restsFor = nil, spellsOfRest
	} else if m.restsFor <= 0 {
		m.inUse = m.short
	}
	m.misses = 0
}

func (m *adder[K, V]) beforeFlush() {
	credit := m.beginChange(addCall)
	m.evictAll()
	m.endChange(addCall, credit)
}

func (m *adder[K, V]) evictAll() {
	for _, i := range m.shortTaken {
		m.evictShort(&m.short[i])
	}
	for _, i := range m.longTaken {
		m.evictLong(&m.long[i])
	}
	m.shortTaken, m.longTaken = m.shortTaken[:0], m.longTaken[:0]
}

func (m *adder[K, V]) evictShort(e *shortEntry[V]) {
	if e.High != 0 {
		m.sendShort(e.Key, table.Fixed.Short(e.Key), &e.value)
		e.Key = table.Key{}
	}
}

func (m *adder[K, V]) evictLong(e *longEntry[V]) {
	if len(e.key) > 0 {
		m.sendLong(mem.String(e.key), e.hash, &e.value)
		e.key = e.key[:0]
	}
}

// sendDeletion first sends what the cache has for the key.
func (m *adder[K, V]) sendDeletion(key string) {
	if len(m.shortTaken) > 2*len(m.short) || len(m.longTaken) > 2*len(m.long) { // an entry is listed each time that it is taken
		m.evictAll()
	}
	hash := table.Fixed.Any(key)
	if len(key) > table.ShortUpTo {
		if m.long != nil {
			m.evictLong(&m.long[int(hash)&(len(m.long)-1)])
		}
		m.sendLong(key, hash, nil)
		return
	}
	if m.short != nil {
		m.evictShort(&m.short[int(hash)&(len(m.short)-1)])
	}
	m.sendShort(table.Short(key), hash, nil)
}
