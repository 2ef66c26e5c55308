package folds_test

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"github.com/farside/farside/internal/base/folds"
)

// model returns a op b for one element, by other means than the kernels use.
func model(op folds.Op, t folds.Type, a, b []byte) []byte {
	if t < folds.Float32 {
		return modelInteger(op, t <= folds.Int64, a, b)
	}
	size := partSize(t)
	x, y := decodeFloats(a, size), decodeFloats(b, size)
	// Rounding through float64 is exact for one float32 sum or product.
	switch {
	case op == folds.Max:
		return encodeFloats(size, max(x[0], y[0]))
	case op == folds.Min:
		return encodeFloats(size, min(x[0], y[0]))
	case op == folds.Sum && len(x) == 1:
		return encodeFloats(size, x[0]+y[0])
	case op == folds.Sum:
		return encodeFloats(size, x[0]+y[0], x[1]+y[1])
	case len(x) == 1:
		return encodeFloats(size, x[0]*y[0])
	default:
		return encodeFloats(size, times(x[0], y[0])-times(x[1], y[1]), times(x[0], y[1])+times(x[1], y[0]))
	}
}

// times is a call, so that its product cannot be fused with an add.
//
//go:noinline
func times(x, y float64) float64 { return x * y }

func modelInteger(op folds.Op, signed bool, a, b []byte) []byte {
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*len(a)))
	decode := func(p []byte) *big.Int {
		v := new(big.Int).SetBytes(reversed(p))
		if signed && p[len(p)-1] >= 0x80 {
			v.Sub(v, modulus)
		}
		return v
	}
	x, y := decode(a), decode(b)
	switch op {
	case folds.And:
		x.And(x, y)
	case folds.Or:
		x.Or(x, y)
	case folds.Xor:
		x.Xor(x, y)
	case folds.Max:
		x = slices.MaxFunc([]*big.Int{x, y}, (*big.Int).Cmp)
	case folds.Min:
		x = slices.MinFunc([]*big.Int{x, y}, (*big.Int).Cmp)
	case folds.Sum:
		x.Add(x, y)
	case folds.Prod:
		x.Mul(x, y)
	}
	return reversed(x.Mod(x, modulus).FillBytes(make([]byte, len(a))))
}

func reversed(p []byte) []byte {
	p = slices.Clone(p)
	slices.Reverse(p)
	return p
}

// partSize is the size of an element, or of each half of a complex one.
func partSize(t folds.Type) int {
	if t >= folds.Complex64 {
		return t.Size() / 2
	}
	return t.Size()
}

func decodeFloats(p []byte, size int) (values []float64) {
	for part := range slices.Chunk(p, size) {
		if size == 4 {
			values = append(values, float64(math.Float32frombits(binary.LittleEndian.Uint32(part))))
		} else {
			values = append(values, math.Float64frombits(binary.LittleEndian.Uint64(part)))
		}
	}
	return values
}

func encodeFloats(size int, values ...float64) (p []byte) {
	for _, v := range values {
		if size == 4 {
			p = binary.LittleEndian.AppendUint32(p, math.Float32bits(float32(v)))
		} else {
			p = binary.LittleEndian.AppendUint64(p, math.Float64bits(v))
		}
	}
	return p
}

// same reports whether got has the bits of want, taking all NaNs as one.
func same(t folds.Type, got, want []byte) bool {
	if t < folds.Float32 {
		return slices.Equal(got, want)
	}
	return slices.EqualFunc(decodeFloats(got, partSize(t)), decodeFloats(want, partSize(t)), func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
	})
}

// edges returns the awkward values of t, or of each half of a complex t.
func edges(t folds.Type) (values [][]byte) {
	size := partSize(t)
	top := uint64(1) << (8*size - 1)
	magnitudes := []uint64{0, 1, 1 << (4*size - 1), 1 << (4 * size), top - 1}
	switch {
	case t < folds.Float32:
	case size == 4: // smallest normal, one, largest, infinity, signalling and quiet NaN
		magnitudes = append(magnitudes, 1<<23, 0x7f<<23, 0xff<<23-1, 0xff<<23, 0xff<<23+1, 0x1ff<<22)
	default:
		magnitudes = append(magnitudes, 1<<52, 0x3ff<<52, 0x7ff<<52-1, 0x7ff<<52, 0x7ff<<52+1, 0xfff<<51)
	}
	for _, m := range magnitudes {
		for _, bits := range []uint64{m, m | top} {
			values = append(values, binary.LittleEndian.AppendUint64(nil, bits)[:size])
		}
	}
	return values
}
