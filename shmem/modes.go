package shmem

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/core"
)

// Scalar is the set of types that the access modes take: bool, the integers and the floats.
type Scalar interface{ Numeric | ~bool }

// Numeric is [Scalar] without bool.
type Numeric interface {
	Word | ~int8 | ~int16 | ~uint8 | ~uint16
}

// Bitwise is [Scalar] without the floats.
type Bitwise interface {
	Integer | ~int8 | ~int16 | ~uint8 | ~uint16 | ~bool
}

// LoadPlain returns element i. It is a data race if another PE writes it meanwhile.
//
// LoadPlain and the other calls that name a mode are those of package access,
// on any PE's element. Unlike OpenSHMEM's atomics they need no Fence or Quiet: a
// release comes after the caller's earlier puts and atomics, on every context,
// and a caller's accesses to one element keep their order.
func LoadPlain[T Scalar](r Remote[T], i int) T {
	return atom.Inline(func() T {
		if r.reaches(i) {
			return *r.pointer(i)
		}
		return fetchIn(opaque, r, "LoadPlain", i)
	})
}

// LoadOpaque returns element i atomically, and orders nothing else.
func LoadOpaque[T Scalar](r Remote[T], i int) T {
	return atom.Inline(func() T {
		if r.reaches(i) {
			return atom.LoadOpaque(r.pointer(i))
		}
		return fetchIn(opaque, r, "LoadOpaque", i)
	})
}

// LoadAcquire returns element i atomically, before all later accesses.
func LoadAcquire[T Scalar](r Remote[T], i int) T {
	return atom.Inline(func() T {
		if r.reaches(i) {
			return atom.Load(r.pointer(i))
		}
		return fetchIn(acquire, r, "LoadAcquire", i)
	})
}

// LoadVolatile is [LoadAcquire] that also follows earlier volatile stores.
func LoadVolatile[T Scalar](r Remote[T], i int) T {
	return atom.Inline(func() T {
		if r.reachesIn(volatile, i) {
			return atom.Load(r.pointer(i))
		}
		return fetchIn(volatile, r, "LoadVolatile", i)
	})
}

// StorePlain sets element i to v. It is a data race if another PE uses it meanwhile.
func StorePlain[T Scalar](r Remote[T], i int, v T) {
	atom.Inline(func() T {
		if r.reaches(i) {
			*r.pointer(i) = v
		} else {
			sendIn(opaque, r, "StorePlain", i, core.AtomicSwap, v, v)
		}
		return v
	})
}

// StoreOpaque sets element i to v atomically, and orders nothing else.
func StoreOpaque[T Scalar](r Remote[T], i int, v T) {
	atom.Inline(func() T {
		if r.reaches(i) {
			atom.StoreOpaque(r.pointer(i), v)
			r.ring() // as in StoreRelease
		} else {
			sendIn(opaque, r, "StoreOpaque", i, core.AtomicSwap, v, v)
		}
		return v
	})
}

// StoreRelease sets element i to v atomically, after all earlier accesses.
func StoreRelease[T Scalar](r Remote[T], i int, v T) {
	atom.Inline(func() T {
		if r.reachesIn(release, i) {
			atom.StoreRelease(r.pointer(i), v)
			// With no fence, this can miss a waiter that is just falling
			// asleep. That one notices the store as it would a put.
			r.ring()
		} else {
			sendIn(release, r, "StoreRelease", i, core.AtomicSwap, v, v)
		}
		return v
	})
}

// StoreVolatile is [StoreRelease] that also precedes later volatile loads.
func StoreVolatile[T Scalar](r Remote[T], i int, v T) { swapIn(volatile, r, "StoreVolatile", i, v) }
