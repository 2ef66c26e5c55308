package access

import "github.com/farside/farside/internal/base/atom"

// LoadPlain returns *p, as an ordinary read.
//
// VarHandle: get.
func LoadPlain[T Value](p *T) T { return *p }

// LoadOpaque returns *p atomically, and orders nothing else. A loop on it
// comes to see another thread's store.
//
// VarHandle: getOpaque.
func LoadOpaque[T Value](p *T) T { return atom.LoadOpaque(p) }

// LoadAcquire returns *p atomically, before all later accesses.
//
// VarHandle: getAcquire.
func LoadAcquire[T Value](p *T) T { return atom.Load(p) }

// LoadVolatile is [LoadAcquire] that also follows earlier volatile stores.
//
// VarHandle: getVolatile.
func LoadVolatile[T Value](p *T) T { return atom.Load(p) }

// StorePlain sets *p to v, as an ordinary write.
//
// VarHandle: set.
func StorePlain[T Value](p *T, v T) { *p = v }

// StoreOpaque sets *p to v atomically, and orders nothing else.
//
// VarHandle: setOpaque.
func StoreOpaque[T Value](p *T, v T) { atom.StoreOpaque(p, v) }

// StoreRelease sets *p to v atomically, after all earlier accesses.
//
// VarHandle: setRelease.
func StoreRelease[T Value](p *T, v T) { atom.StoreRelease(p, v) }

// StoreVolatile is [StoreRelease] that also precedes later volatile loads.
//
// VarHandle: setVolatile.
func StoreVolatile[T Value](p *T, v T) { atom.Store(p, v) }
