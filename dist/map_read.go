package dist

import (
	"github.com/farside/farside/dist/internal/table"
	"github.com/farside/farside/internal/base/mem"
)

const getCall, lookupCall = "dist.Get", "dist.Lookup"

// Lookup returns the value of a key that this PE owns, and whether it has one. It panics if the key's [Owner] is another PE.
//
// Lookup sends nothing, so a handler may call it. As with Go's maps, the value shares its slices with the map's.
func (m *Map[K, V]) Lookup(key K) (value V, found bool) {
	if m.pe.AnyPostponed() {
		m.pe.RunPostponed()
	}
	m.out.CheckLive(lookupCall)
	var v *V
	switch size := mem.SizeOf[K](); {
	case size == mem.SizeOf[string]() && m.keys.isText && table.IsLoadable(textOf(&key)):
		v = m.owned.FindShort(table.Load(textOf(&key)))
	case size <= 8 && m.keys.isWord:
		v = m.owned.FindShort(wordOf(key))
	default:
		inMemory := key // so that the cases above keep it in registers
		v = m.owned.FindAny(m.keys.bytes(lookupCall, &inMemory))
	}
	if v != nil {
		return *v, true
	}
	if owner := m.keys.owner(lookupCall, key, len(m.out.Lanes)); owner != m.pe.Rank() {
		m.refuseLookup(owner)
	}
	return value, false
}

func (m *Map[K, V]) refuseLookup(owner int) {
	panic(m.pe.Faultf(lookupCall, "the key belongs to PE %d; look it up there, or use Get or Ask", owner))
}

// A lookup is an owner's reply.
type lookup[V any] struct {
	value V
	found bool
}

// An answer is where a lookup goes.
type answer[V any] struct {
	value *V
	found *bool
}

func storeAnswers[V any](answers []answer[V], lookups []lookup[V]) {
	for i, a := range answers {
		*a.value = lookups[i].value
		if a.found != nil {
			*a.found = lookups[i].found
		}
	}
}

// Ask sets *value to a key's value, or to zero, and *found to whether it has one, by the next [Wait]. Found may be nil.
//
// Ask does not wait for the key's owner, so a handler may call it. The value is the caller's to keep.
func (m *Map[K, V]) Ask(key K, value *V, found *bool) {
	if value == nil {
		panic(m.pe.Faultf(askCall, "value is nil"))
	}
	m.ask(m.asks, key, answer[V]{value, found})
}

func (m *Map[K, V]) ask(a *asker[K, lookup[V], answer[V]], key K, place answer[V]) {
	if m.pe.AnyPostponed() {
		m.pe.RunPostponed() // whose handlers may ask too
	}
	owner := m.keys.owner(a.requests.out.Call, key, len(a.asked))
	a.expect(owner, place)
	a.requests.Send(owner, key)
}

// Get sets values[i] to the value of keys[i], or to zero, and found[i] to whether it has one. Found may be nil.
//
// Get is not collective. It waits for the keys' owners, so one call for many keys is far quicker than many calls. Handlers run meanwhile.
func (m *Map[K, V]) Get(keys []K, values []V, found []bool) {
	const most = 1 << 15 // keys under way
	pe := m.pe
	m.out.CheckLive(getCall)
	pe.RefuseInHandler(getCall)
	if len(values) < len(keys) {
		panic(pe.Faultf(getCall, "values has %d elements for %d keys", len(values), len(keys)))
	} else if found != nil && len(found) < len(keys) {
		panic(pe.Faultf(getCall, "found has %d elements for %d keys", len(found), len(keys)))
	}
	for i := range keys {
		m.keys.check(getCall, &keys[i]) // before any reply is due, as the caller may recover
	}
	for i, key := range keys {
		place := answer[V]{value: &values[i]}
		if found != nil {
			place.found = &found[i]
		}
		m.ask(m.gets, key, place)
		if i%most == most-1 || i == len(keys)-1 {
			m.gets.awaitReplies(getCall)
		}
	}
}

// serve looks keys up in runs, so that the cache misses on their slots overlap.
func (m *Map[K, V]) serve(_ int, keys []K, results []lookup[V]) {
	var encoded []byte
	for done := 0; done < len(keys); done += len(m.changes) {
		run := m.changes[:min(len(m.changes), len(keys)-done)]
		encoded = encoded[:0]
		for i := range run {
			switch p, key := &run[i].probe, &keys[done+i]; {
			case m.keys.isWord:
				m.owned.Short(p, wordOf(*key))
			case m.keys.isText:
				m.owned.Any(p, textOf(key))
			default:
				start := len(encoded)
				encoded = appendKey(m.pe, askCall, m.keys.Plan, encoded, key)
				m.owned.Any(p, mem.String(encoded[start:]))
			}
		}
		m.touch(run)
		for i := range run {
			if v := m.owned.Find(&run[i].probe); v != nil {
				results[done+i] = lookup[V]{*v, true}
			}
		}
	}
}
