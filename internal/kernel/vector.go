//go:build !race && (amd64 || arm64)

package kernel

// blockSize is the number of bytes the assembly takes at a time: one AVX2
// register, or two of NEON's.
const blockSize = 32

// vector returns the portable kernels, accelerated for every pair that both
// instruction sets cover.
func vector() table {
	t := portable()
	integers := []Type{Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64}
	t.accelerate(And, vecAnd, integers...)
	t.accelerate(Or, vecOr, integers...)
	t.accelerate(Xor, vecXor, integers...)
	t.accelerate(Max, vecMaxInt8, Int8)
	t.accelerate(Max, vecMaxInt16, Int16)
	t.accelerate(Max, vecMaxInt32, Int32)
	t.accelerate(Max, vecMaxInt64, Int64)
	t.accelerate(Max, vecMaxUint8, Uint8)
	t.accelerate(Max, vecMaxUint16, Uint16)
	t.accelerate(Max, vecMaxUint32, Uint32)
	t.accelerate(Max, vecMaxUint64, Uint64)
	t.accelerate(Max, vecMaxFloat32, Float32)
	t.accelerate(Max, vecMaxFloat64, Float64)
	t.accelerate(Min, vecMinInt8, Int8)
	t.accelerate(Min, vecMinInt16, Int16)
	t.accelerate(Min, vecMinInt32, Int32)
	t.accelerate(Min, vecMinInt64, Int64)
	t.accelerate(Min, vecMinUint8, Uint8)
	t.accelerate(Min, vecMinUint16, Uint16)
	t.accelerate(Min, vecMinUint32, Uint32)
	t.accelerate(Min, vecMinUint64, Uint64)
	t.accelerate(Min, vecMinFloat32, Float32)
	t.accelerate(Min, vecMinFloat64, Float64)
	t.accelerate(Sum, vecSum8, Int8, Uint8)
	t.accelerate(Sum, vecSum16, Int16, Uint16)
	t.accelerate(Sum, vecSum32, Int32, Uint32)
	t.accelerate(Sum, vecSum64, Int64, Uint64)
	t.accelerate(Sum, vecSumFloat32, Float32, Complex64)
	t.accelerate(Sum, vecSumFloat64, Float64, Complex128)
	t.accelerate(Prod, vecProd8, Int8, Uint8)
	t.accelerate(Prod, vecProd16, Int16, Uint16)
	t.accelerate(Prod, vecProd32, Int32, Uint32)
	t.accelerate(Prod, vecProdFloat32, Float32)
	t.accelerate(Prod, vecProdFloat64, Float64)
	t.accelerate(Prod, vecProdComplex64, Complex64)
	t.accelerate(Prod, vecProdComplex128, Complex128)
	return t
}

// accelerate makes the kernels for op on each of types hand their whole blocks
// to the assembly function blocks, and keep only the tail.
func (t *table) accelerate(op Op, blocks Func, types ...Type) {
	for _, typ := range types {
		tail := t[typ][op]
		t[typ][op] = func(dst, a, b []byte) {
			if len(dst) >= blockSize {
				checkLengths(dst, a, b)
				n := len(dst) &^ (blockSize - 1)
				blocks(dst[:n], a, b)
				dst, a, b = dst[n:], a[n:], b[n:]
			}
			tail(dst, a, b)
		}
	}
}

// The assembly checks nothing: len(dst) must be a multiple of blockSize, and a
// and b at least that long.

func vecAnd(dst, a, b []byte)
func vecOr(dst, a, b []byte)
func vecXor(dst, a, b []byte)
func vecMaxInt8(dst, a, b []byte)
func vecMaxInt16(dst, a, b []byte)
func vecMaxInt32(dst, a, b []byte)
func vecMaxInt64(dst, a, b []byte)
func vecMaxUint8(dst, a, b []byte)
func vecMaxUint16(dst, a, b []byte)
func vecMaxUint32(dst, a, b []byte)
func vecMaxUint64(dst, a, b []byte)
func vecMaxFloat32(dst, a, b []byte)
func vecMaxFloat64(dst, a, b []byte)
func vecMinInt8(dst, a, b []byte)
func vecMinInt16(dst, a, b []byte)
func vecMinInt32(dst, a, b []byte)
func vecMinInt64(dst, a, b []byte)
func vecMinUint8(dst, a, b []byte)
func vecMinUint16(dst, a, b []byte)
func vecMinUint32(dst, a, b []byte)
func vecMinUint64(dst, a, b []byte)
func vecMinFloat32(dst, a, b []byte)
func vecMinFloat64(dst, a, b []byte)
func vecSum8(dst, a, b []byte)
func vecSum16(dst, a, b []byte)
func vecSum32(dst, a, b []byte)
func vecSum64(dst, a, b []byte)
func vecSumFloat32(dst, a, b []byte)
func vecSumFloat64(dst, a, b []byte)
func vecProd8(dst, a, b []byte)
func vecProd16(dst, a, b []byte)
func vecProd32(dst, a, b []byte)
func vecProdFloat32(dst, a, b []byte)
func vecProdFloat64(dst, a, b []byte)
func vecProdComplex64(dst, a, b []byte)
func vecProdComplex128(dst, a, b []byte)
