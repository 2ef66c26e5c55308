//go:build !race && (amd64 || arm64)

package folds

// assembly returns the block functions that both instruction sets have.
func assembly() (t table) {
	integers := []Type{Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64}
	t.set(And, vecAnd, integers...)
	t.set(Or, vecOr, integers...)
	t.set(Xor, vecXor, integers...)
	t.set(Max, vecMaxInt8, Int8)
	t.set(Max, vecMaxInt16, Int16)
	t.set(Max, vecMaxInt32, Int32)
	t.set(Max, vecMaxInt64, Int64)
	t.set(Max, vecMaxUint8, Uint8)
	t.set(Max, vecMaxUint16, Uint16)
	t.set(Max, vecMaxUint32, Uint32)
	t.set(Max, vecMaxUint64, Uint64)
	t.set(Max, vecMaxFloat32, Float32)
	t.set(Max, vecMaxFloat64, Float64)
	t.set(Min, vecMinInt8, Int8)
	t.set(Min, vecMinInt16, Int16)
	t.set(Min, vecMinInt32, Int32)
	t.set(Min, vecMinInt64, Int64)
	t.set(Min, vecMinUint8, Uint8)
	t.set(Min, vecMinUint16, Uint16)
	t.set(Min, vecMinUint32, Uint32)
	t.set(Min, vecMinUint64, Uint64)
	t.set(Min, vecMinFloat32, Float32)
	t.set(Min, vecMinFloat64, Float64)
	t.set(Sum, vecSum8, Int8, Uint8)
	t.set(Sum, vecSum16, Int16, Uint16)
	t.set(Sum, vecSum32, Int32, Uint32)
	t.set(Sum, vecSum64, Int64, Uint64)
	t.set(Sum, vecSumFloat32, Float32, Complex64)
	t.set(Sum, vecSumFloat64, Float64, Complex128)
	t.set(Prod, vecProd8, Int8, Uint8)
	t.set(Prod, vecProd16, Int16, Uint16)
	t.set(Prod, vecProd32, Int32, Uint32)
	t.set(Prod, vecProdFloat32, Float32)
	t.set(Prod, vecProdFloat64, Float64)
	t.set(Prod, vecProdComplex64, Complex64)
	t.set(Prod, vecProdComplex128, Complex128)
	return t
}

func (t *table) set(op Op, f Func, types ...Type) {
	for _, typ := range types {
		t[typ][op] = f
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
