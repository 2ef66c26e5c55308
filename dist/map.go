package dist

import (
	"cmp"
	"iter"
	"slices"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/dist/internal/table"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// A Map is a hash map that spans all PEs. Each key lives on its [Owner].
//
// Keys are numbers, bools, strings, and arrays and structs of these. They are equal as by ==, so 0 and -0 are one key, and a call
// panics if its key holds a NaN. Values are whatever a message may be.
// One goroutine of a PE may use a map at a time. A second one ends the job, nearly always, as with Go's maps. [Map.Parallel] lets more add.
type Map[K comparable, V any] struct {
	adder[K, V]
	owned *table.Table[V]
	// Get has boxes of its own, so that it never waits for the owners of keys that were only asked for.
	gets, asks *asker[K, lookup[V], answer[V]]
	changes    [64]change[V]
	touched    byte // keeps the compiler from dropping loads
}

// NewMap returns an empty map. It is collective.
//
// Merge combines two values of one key. It must be associative and commutative, since senders merge too, and must make no call
// of this package. It may keep or append to its arguments. If it is nil, a key has the last value that one of the PEs added.
func NewMap[K comparable, V any](pe *shmem.PE, merge func(a, b V) V) (*Map[K, V], error) {
	var m *Map[K, V]
	keys, values := codec.For[K](), codec.For[V]()
	err := construct(pe, "dist.NewMap", keys.String()+" and "+values.String(), cmp.Or(keys.KeyRefusal, values.Refusal), func(e *engine.Engine) {
		m = openMap[K](e, addCall, merge)
		m.gets, m.asks = openAsker(e, getCall, m.serve, storeAnswers[V]), openAsker(e, askCall, m.serve, storeAnswers[V])
	})
	return m, err
}

// openMap returns a map that can only be changed.
func openMap[K comparable, V any](e *engine.Engine, call string, merge func(a, b V) V) *Map[K, V] {
	if merge == nil {
		merge = func(_, b V) V { return b }
	}
	m := new(Map[K, V])
	m.init(e.Open(&engine.Box{Call: call, Handle: m.apply}), merge)
	m.owned = table.New[V](m.keys.size(), m.pe.Size())
	return m
}

// Parallel calls f in so many goroutines, each with an adder of its own, and runs handlers until all have returned.
// Those goroutines must make no other call of this package, and must not keep their adders. If one panics, the job ends.
// They call the map's merge function at the same time, on values of their own.
func (m *Map[K, V]) Parallel(workers int, f func(worker int, a *Adder[K, V])) {
	parallel(m.out.Box, workers, func(worker int, out *engine.Writer) {
		a := new(Adder[K, V])
		a.init(out, m.merge)
		f(worker, a)
	})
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
	engine.Free(panicked, func() { m.owned, m.cache = nil, cache[V]{} }, slices.Concat(m.gets.boxes(), m.asks.boxes(), []*engine.Box{m.out.Box})...)
}
