// Package atomic takes the place of sync/atomic, and reports each operation on an integer to package coherence.
package atomic

import (
	"sync/atomic"

	"github.com/farside/farside/tests/cores/coherence"
)

// The PEs meet through none of these.
type (
	Bool           = atomic.Bool
	Pointer[T any] = atomic.Pointer[T]
	Value          = atomic.Value
)

// These have the layout of the real ones.
type (
	Int32  = word[int32, atomic.Int32, *atomic.Int32]
	Int64  = word[int64, atomic.Int64, *atomic.Int64]
	Uint32 = word[uint32, atomic.Uint32, *atomic.Uint32]
	Uint64 = word[uint64, atomic.Uint64, *atomic.Uint64]
)

type operations[T, Real any] interface {
	*Real
	Load() T
	Store(T)
	Add(T) T
	And(T) T
	Or(T) T
	Swap(T) T
	CompareAndSwap(old, v T) bool
}

type word[T, Real any, P operations[T, Real]] struct{ real Real }

func (w *word[T, Real, P]) written() P { return coherence.Writes(&w.real) }

func (w *word[T, Real, P]) Load() T                      { return P(coherence.Reads(&w.real)).Load() }
func (w *word[T, Real, P]) Store(v T)                    { w.written().Store(v) }
func (w *word[T, Real, P]) Add(v T) T                    { return w.written().Add(v) }
func (w *word[T, Real, P]) And(v T) T                    { return w.written().And(v) }
func (w *word[T, Real, P]) Or(v T) T                     { return w.written().Or(v) }
func (w *word[T, Real, P]) Swap(v T) T                   { return w.written().Swap(v) }
func (w *word[T, Real, P]) CompareAndSwap(old, v T) bool { return w.written().CompareAndSwap(old, v) }

// The functions on plain integers.
var (
	LoadInt32, LoadInt64                       = load(atomic.LoadInt32), load(atomic.LoadInt64)
	LoadUint32, LoadUint64                     = load(atomic.LoadUint32), load(atomic.LoadUint64)
	StoreInt32, StoreInt64                     = store(atomic.StoreInt32), store(atomic.StoreInt64)
	StoreUint32, StoreUint64                   = store(atomic.StoreUint32), store(atomic.StoreUint64)
	AddInt32, AddInt64                         = update(atomic.AddInt32), update(atomic.AddInt64)
	AddUint32, AddUint64                       = update(atomic.AddUint32), update(atomic.AddUint64)
	AndInt32, AndInt64                         = update(atomic.AndInt32), update(atomic.AndInt64)
	AndUint32, AndUint64                       = update(atomic.AndUint32), update(atomic.AndUint64)
	OrInt32, OrInt64                           = update(atomic.OrInt32), update(atomic.OrInt64)
	OrUint32, OrUint64                         = update(atomic.OrUint32), update(atomic.OrUint64)
	SwapInt32, SwapInt64                       = update(atomic.SwapInt32), update(atomic.SwapInt64)
	SwapUint32, SwapUint64                     = update(atomic.SwapUint32), update(atomic.SwapUint64)
	CompareAndSwapInt32, CompareAndSwapInt64   = exchange(atomic.CompareAndSwapInt32), exchange(atomic.CompareAndSwapInt64)
	CompareAndSwapUint32, CompareAndSwapUint64 = exchange(atomic.CompareAndSwapUint32), exchange(atomic.CompareAndSwapUint64)
)

func load[T any](f func(*T) T) func(*T) T {
	return func(p *T) T { return f(coherence.Reads(p)) }
}

func store[T any](f func(*T, T)) func(*T, T) {
	return func(p *T, v T) { f(coherence.Writes(p), v) }
}

func update[T any](f func(*T, T) T) func(*T, T) T {
	return func(p *T, v T) T { return f(coherence.Writes(p), v) }
}

func exchange[T any](f func(*T, T, T) bool) func(*T, T, T) bool {
	return func(p *T, old, v T) bool { return f(coherence.Writes(p), old, v) }
}
