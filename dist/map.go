package dist

import (
	"cmp"
	"iter"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/dist/internal/table"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// A Map is a hash map that spans all PEs. Each key lives on its [Owner].
//
// Keys are numbers, bools, strings, and arrays and structs of these. They are equal as by ==, so 0 and -0 are one key, and a call
// panics if its key holds a NaN. Values are whatever a message may be.
// One goroutine of a PE may use a map at a time. A second one ends the job, nearly always, as with Go's maps.
type Map[K comparable, V any] struct {
	pe      *distcore.PE
	keys    keys[K]
	merge   func(a, b V) V
	values  codec.Decoder
	owned   *table.Table[V]
	out     *engine.Writer
	lookups *Service[string, lookup[V]]
	cache[V]
	changes [64]change[V]
	touched uint64 // keeps the compiler from dropping loads
}

const addCall = "dist.Add"

type lookup[V any] struct {
	value V
	found bool
}

// NewMap returns an empty map. It is collective.
//
// Merge combines two values of one key. It must be associative and commutative, since senders merge too, and must make no call
// of this package. It may keep or append to its arguments. If it is nil, a key has the last value that one of the PEs added.
func NewMap[K comparable, V any](pe *shmem.PE, merge func(a, b V) V) (*Map[K, V], error) {
	if merge == nil {
		merge = func(_, b V) V { return b }
	}
	m := &Map[K, V]{pe: coreOf(pe), keys: keysOf[K](coreOf(pe)), merge: merge, values: codec.Decoder{Plan: codec.For[V](), OwnStrings: true, OwnSlices: true}}
	m.credit = addsPerSpell
	types := m.keys.String() + " and " + m.values.String()
	err := construct(pe, "dist.NewMap", types, cmp.Or(m.keys.KeyRefusal, m.values.Refusal), func(e *engine.Engine) {
		m.owned, m.out = table.New[V](), e.Open(&engine.Box{Call: addCall, Handle: m.apply})
		m.out.BeforeFlush, m.lookups = m.beforeFlush, openService(e, "dist.Get", m.serve)
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Add stores v, or merges it with the key's value. It copies both. [Map.Get] and [Map.Local] are sure to see that only after a [Wait].
func (m *Map[K, V]) Add(key K, v V) {
	var k table.Key
	switch size := mem.SizeOf[K](); {
	case size == mem.SizeOf[string]() && m.keys.isText && table.IsLoadable(textOf(&key)):
		k = table.Load(textOf(&key))
	case size <= 8 && m.keys.isWord:
		k = wordOf(key)
	default:
		inMemory := key // so that the cases above keep it in registers
		bytes := m.keys.bytes(addCall, &inMemory)
		if len(bytes) > table.ShortUpTo {
			m.addLong(bytes, v)
			return
		}
		k = table.Short(bytes)
	}
	hash := table.Fixed.Short(k)
	if i := int(hash) & (len(m.inUse) - 1); uint(i) < uint(len(m.inUse)) && m.inUse[i].Key == k && m.credit > 0 {
		e := &m.inUse[i]
		m.credit = -m.credit
		e.value = m.merge(e.value, v)
		m.credit = ^m.credit // one less than before, with no copy to keep across the call
	} else {
		m.addShort(k, hash, v)
	}
}

// beginChange returns the credit, which is negative until endChange puts it back. No handler may run meanwhile.
// Like the flag in Go's maps, that costs next to nothing, and a second goroutine soon sees it.
func (m *Map[K, V]) beginChange(call string) (credit int) {
	if m.pe.AnyPostponed() {
		m.pe.RunPostponed() // which runs handlers, so it cannot come later
	}
	credit, m.credit = m.credit, -1
	if credit < 0 {
		m.failForGoroutines(call)
	}
	return credit
}

func (m *Map[K, V]) endChange(call string, credit int) {
	if m.credit >= 0 {
		m.failForGoroutines(call)
	}
	m.credit = credit
}

//go:noinline
func (m *Map[K, V]) failForGoroutines(call string) {
	m.out.CheckLive(call) // whose earlier panic ended no change
	m.out.Engine().FailForGoroutines(call, "a call on this map, or its merge function has panicked")
}

// Delete removes a key, after the caller's earlier adds to it and before its later ones. It is complete by the next [Wait].
func (m *Map[K, V]) Delete(key K) {
	const call = "dist.Delete"
	m.out.CheckLive(call)
	m.pe.RunPostponed()
	bytes := m.keys.bytes(call, &key)
	credit := m.beginChange(call)
	m.delete(bytes)
	m.endChange(call, credit)
	m.out.KeepUp(call)
}

// Get sets values[i] to the value of keys[i], or to zero, and found[i] to whether it has one. Found may be nil.
//
// Get is not collective. It waits for the keys' owners, so one call for many keys is far quicker than many calls. Handlers run meanwhile.
func (m *Map[K, V]) Get(keys []K, values []V, found []bool) {
	const call, most = "dist.Get", 1 << 15
	pe := m.pe
	m.out.CheckLive(call)
	pe.RefuseInHandler(call)
	if len(values) < len(keys) {
		panic(pe.Faultf(call, "values has %d elements for %d keys", len(values), len(keys)))
	} else if found != nil && len(found) < len(keys) {
		panic(pe.Faultf(call, "found has %d elements for %d keys", len(found), len(keys)))
	}
	results := make([]lookup[V], min(len(keys), most))
	for done := 0; done < len(keys); done += most {
		results = results[:min(most, len(keys)-done)]
		for i := range results {
			bytes := m.keys.bytes(call, &keys[done+i])
			m.lookups.Ask(table.Pick(table.Fixed.Any(bytes), pe.Size()), bytes, &results[i])
		}
		m.lookups.awaitReplies(call)
		for i := range results {
			values[done+i] = results[i].value
			if found != nil {
				found[done+i] = results[i].found
			}
		}
	}
}

func (m *Map[K, V]) serve(_ int, keys []string, results []lookup[V]) {
	for done := 0; done < len(keys); done += len(m.changes) {
		run := m.changes[:min(len(m.changes), len(keys)-done)]
		for i := range run {
			m.owned.Any(&run[i].probe, keys[done+i])
		}
		m.touch(run)
		for i := range run {
			if v := m.owned.Find(&run[i].probe); v != nil {
				results[done+i] = lookup[V]{*v, true}
			}
		}
	}
}

// Local yields the keys that this PE owns, with their values, in no order. As with Go's maps, the loop may add and delete.
// A key's strings share memory with other keys, so clone those few that are to outlive the rest.
func (m *Map[K, V]) Local() iter.Seq2[K, V] {
	m.out.CheckLive("dist.Local")
	return func(yield func(K, V) bool) {
		m.pe.RunPostponed()
		m.out.CheckLive("dist.Local")
		for key, v := range m.owned.All() {
			if !yield(m.keys.key(key), v) {
				return
			}
		}
	}
}

// Len returns the number of keys on all PEs. It is collective, and starts with [Wait].
func (m *Map[K, V]) Len() int {
	const call = "dist.Len"
	m.out.Wait(call)
	return m.pe.Call(call).Sum(m.owned.Len())
}

// Free ends the map. It is collective, and starts with [Wait]. Like [shmem.Array.Free], it may be deferred.
func (m *Map[K, V]) Free() {
	panicked := recover()
	defer distcore.KeepPanicking(panicked)
	engine.Free(panicked, func() { m.owned, m.cache = nil, cache[V]{} }, append(m.lookups.boxes(), m.out.Box)...)
}
