package access

import "github.com/farside/farside/internal/base/atom"

// The weaker forms of an update take the volatile form's instruction. On amd64
// there is no other, and on arm64 Go could reach the others only through a call.

// CompareAndSet sets *p to v if it has the bits of expected, and reports whether it did.
//
// VarHandle: compareAndSet.
func CompareAndSet[T Value](p *T, expected, v T) bool { return atom.CompareAndSet(p, expected, v) }

// WeakCompareAndSet is [CompareAndSet] for use in a loop: it is allowed to fail for no reason.
//
// VarHandle: weakCompareAndSet.
func WeakCompareAndSet[T Value](p *T, expected, v T) bool { return atom.CompareAndSet(p, expected, v) }

// WeakCompareAndSetPlain is [WeakCompareAndSet] that orders nothing.
//
// VarHandle: weakCompareAndSetPlain.
func WeakCompareAndSetPlain[T Value](p *T, expected, v T) bool {
	return atom.CompareAndSet(p, expected, v)
}

// WeakCompareAndSetAcquire is [WeakCompareAndSet] that only acquires: its store releases
// nothing.
//
// VarHandle: weakCompareAndSetAcquire.
func WeakCompareAndSetAcquire[T Value](p *T, expected, v T) bool {
	return atom.CompareAndSet(p, expected, v)
}

// WeakCompareAndSetRelease is [WeakCompareAndSet] that only releases: its load acquires
// nothing.
//
// VarHandle: weakCompareAndSetRelease.
func WeakCompareAndSetRelease[T Value](p *T, expected, v T) bool {
	return atom.CompareAndSet(p, expected, v)
}

// CompareAndExchange is [CompareAndSet] that returns the value it found.
//
// VarHandle: compareAndExchange.
func CompareAndExchange[T Value](p *T, expected, v T) T {
	return atom.CompareAndExchange(p, expected, v)
}

// CompareAndExchangeAcquire is [CompareAndExchange] that only acquires: its store releases
// nothing.
//
// VarHandle: compareAndExchangeAcquire.
func CompareAndExchangeAcquire[T Value](p *T, expected, v T) T {
	return atom.CompareAndExchange(p, expected, v)
}

// CompareAndExchangeRelease is [CompareAndExchange] that only releases: its load acquires
// nothing.
//
// VarHandle: compareAndExchangeRelease.
func CompareAndExchangeRelease[T Value](p *T, expected, v T) T {
	return atom.CompareAndExchange(p, expected, v)
}

// Swap sets *p to v, and returns the old value.
//
// VarHandle: getAndSet.
func Swap[T Value](p *T, v T) T { return atom.Swap(p, v) }

// SwapAcquire is [Swap] that only acquires: its store releases nothing.
//
// VarHandle: getAndSetAcquire.
func SwapAcquire[T Value](p *T, v T) T { return atom.Swap(p, v) }

// SwapRelease is [Swap] that only releases: its load acquires nothing.
//
// VarHandle: getAndSetRelease.
func SwapRelease[T Value](p *T, v T) T { return atom.Swap(p, v) }

// FetchAdd adds v to *p, and returns the old value. Integers wrap.
//
// VarHandle: getAndAdd.
func FetchAdd[T Number](p *T, v T) T { return atom.Add(p, v) }

// FetchAddAcquire is [FetchAdd] that only acquires: its store releases nothing.
//
// VarHandle: getAndAddAcquire.
func FetchAddAcquire[T Number](p *T, v T) T { return atom.Add(p, v) }

// FetchAddRelease is [FetchAdd] that only releases: its load acquires nothing.
//
// VarHandle: getAndAddRelease.
func FetchAddRelease[T Number](p *T, v T) T { return atom.Add(p, v) }

// FetchAnd sets *p to its AND with v, and returns the old value.
//
// VarHandle: getAndBitwiseAnd.
func FetchAnd[T Bitwise](p *T, v T) T { return atom.And(p, v) }

// FetchAndAcquire is [FetchAnd] that only acquires: its store releases nothing.
//
// VarHandle: getAndBitwiseAndAcquire.
func FetchAndAcquire[T Bitwise](p *T, v T) T { return atom.And(p, v) }

// FetchAndRelease is [FetchAnd] that only releases: its load acquires nothing.
//
// VarHandle: getAndBitwiseAndRelease.
func FetchAndRelease[T Bitwise](p *T, v T) T { return atom.And(p, v) }

// FetchOr sets *p to its OR with v, and returns the old value.
//
// VarHandle: getAndBitwiseOr.
func FetchOr[T Bitwise](p *T, v T) T { return atom.Or(p, v) }

// FetchOrAcquire is [FetchOr] that only acquires: its store releases nothing.
//
// VarHandle: getAndBitwiseOrAcquire.
func FetchOrAcquire[T Bitwise](p *T, v T) T { return atom.Or(p, v) }

// FetchOrRelease is [FetchOr] that only releases: its load acquires nothing.
//
// VarHandle: getAndBitwiseOrRelease.
func FetchOrRelease[T Bitwise](p *T, v T) T { return atom.Or(p, v) }

// FetchXor sets *p to its XOR with v, and returns the old value.
//
// VarHandle: getAndBitwiseXor.
func FetchXor[T Bitwise](p *T, v T) T { return atom.Xor(p, v) }

// FetchXorAcquire is [FetchXor] that only acquires: its store releases nothing.
//
// VarHandle: getAndBitwiseXorAcquire.
func FetchXorAcquire[T Bitwise](p *T, v T) T { return atom.Xor(p, v) }

// FetchXorRelease is [FetchXor] that only releases: its load acquires nothing.
//
// VarHandle: getAndBitwiseXorRelease.
func FetchXorRelease[T Bitwise](p *T, v T) T { return atom.Xor(p, v) }
