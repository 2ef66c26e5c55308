package dist

import (
	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/dist/internal/table"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/distcore"
)

const addCall = engine.AddCall

// An Adder changes a map from one goroutine of [Map.Parallel].
type Adder[K comparable, V any] struct{ adder[K, V] }

// An adder sends one goroutine's changes to their owners. Map and Adder embed it, as a method that forwards would cost each Add a call.
type adder[K comparable, V any] struct {
	pe       *distcore.PE
	keys     keys[K]
	merge    func(a, b V) V
	values   codec.Decoder
	arePlain bool // the values
	out      *engine.Writer
	cache[V]
}

func (m *adder[K, V]) init(out *engine.Writer, merge func(a, b V) V) {
	m.pe, m.out, m.merge, m.credit = out.Engine().PE(), out, merge, addsPerSpell
	m.keys, m.values = keysOf[K](m.pe), codec.Decoder{Plan: codec.For[V](), OwnStrings: true, OwnSlices: true}
	m.arePlain, out.BeforeFlush = m.values.IsPlain(), m.beforeFlush
}

// Add stores v, or merges it with the key's value. It copies both. Calls that read the map are sure to see that only after a [Wait].
func (m *adder[K, V]) Add(key K, v V) {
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
func (m *adder[K, V]) beginChange(call string) (credit int) {
	if m.pe.AnyPostponed() && !m.out.IsWorkers() {
		m.pe.RunPostponed() // which runs handlers, so it cannot come later
	}
	credit, m.credit = m.credit, -1
	if credit < 0 {
		m.failForGoroutines(call)
	}
	return credit
}

func (m *adder[K, V]) endChange(call string, credit int) {
	if m.credit >= 0 {
		m.failForGoroutines(call)
	}
	m.credit = credit
}

//go:noinline
func (m *adder[K, V]) failForGoroutines(call string) {
	m.out.CheckLive(call) // whose earlier panic ended no change
	m.out.Engine().FailForGoroutines(call, "a call on this map, or its merge function has panicked")
}

// Delete removes a key, after the caller's earlier adds to it and before its later ones. It is complete by the next [Wait].
func (m *adder[K, V]) Delete(key K) {
	const call = "dist.Delete"
	m.out.CheckLive(call)
	m.keys.check(call, &key)
	credit := m.beginChange(call)
	m.sendDeletion(m.keys.bytes(call, &key))
	m.endChange(call, credit)
	m.out.KeepUp(call)
}
