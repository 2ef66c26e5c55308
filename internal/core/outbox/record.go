package outbox

import (
	"encoding/binary"
	"math/bits"
)

// A record starts with a header of 8 bytes: a code, and then a place in the heap of the target's host. All numbers are little-endian.
//
//	PutWord  header, 8 bytes of data
//	Put      header, a length of 2 bytes, the data
//	Get      header, a length of 2 bytes
//	Atomic   header, the operand, and for a compare-and-swap the expected value
//
// Package network has further codes, for what no binding sends.
const (
	PutWord = iota + 1
	Put
	Get
	FirstOtherCode

	// An atomic's code is FirstAtomic, plus its core.AtomicOp from OpShift, Fetches, and the logarithm of its width.
	FirstAtomic = 16
	OpShift     = 3
	Fetches     = 4
	MostOps     = (256 - FirstAtomic) >> OpShift
	// CompareSwap is the operation that has an expected value.
	CompareSwap = 2

	HeaderSize = 8
	LengthSize = 2
	PlaceShift = 8
)

// AppendHeader starts a record.
func AppendHeader(b []byte, code byte, place uint64) []byte {
	return binary.LittleEndian.AppendUint64(b, place<<PlaceShift|uint64(code))
}

// AppendSized starts a record that has a length.
func AppendSized(b []byte, code byte, place uint64, length int) []byte {
	return binary.LittleEndian.AppendUint16(AppendHeader(b, code, place), uint16(length))
}

// AppendPut adds a put of less than 64 KiB.
func AppendPut(b []byte, place uint64, data []byte) []byte {
	if len(data) == 8 {
		return binary.LittleEndian.AppendUint64(AppendHeader(b, PutWord, place), binary.LittleEndian.Uint64(data))
	}
	return append(AppendSized(b, Put, place, len(data)), data...)
}

// AtomicCode returns the code of an operation on a word of the given width.
func AtomicCode(op, width uint8, fetches bool) byte {
	code := FirstAtomic + op<<OpShift + byte(bits.TrailingZeros8(width))
	if fetches {
		code |= Fetches
	}
	return code
}

// WidthOf returns the width of the word that an atomic acts on.
func WidthOf(code byte) int { return 1 << (code & 3) }

// OpOf returns an atomic's operation.
func OpOf(code byte) uint8 { return (code - FirstAtomic) >> OpShift }

// AppendAtomic adds an atomic.
func AppendAtomic(b []byte, code byte, place, operand, expected uint64) []byte {
	unused := 8 - WidthOf(code)
	b = binary.LittleEndian.AppendUint64(AppendHeader(b, code, place), operand)
	if OpOf(code) == CompareSwap {
		b = binary.LittleEndian.AppendUint64(b[:len(b)-unused], expected)
	}
	return b[:len(b)-unused]
}
