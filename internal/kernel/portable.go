package kernel

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type ordered interface{ integer | float32 | float64 }

type number interface {
	ordered | complex64 | complex128
}

// portable returns the kernels written in Go, one for every valid pair.
func portable() table {
	return table{
		Int8:       integerKernels[int8](),
		Int16:      integerKernels[int16](),
		Int32:      integerKernels[int32](),
		Int64:      integerKernels[int64](),
		Uint8:      integerKernels[uint8](),
		Uint16:     integerKernels[uint16](),
		Uint32:     integerKernels[uint32](),
		Uint64:     integerKernels[uint64](),
		Float32:    {Max: maximum[float32], Min: minimum[float32], Sum: sum[float32], Prod: prod[float32]},
		Float64:    {Max: maximum[float64], Min: minimum[float64], Sum: sum[float64], Prod: prod[float64]},
		Complex64:  {Sum: sum[complex64], Prod: prodComplex64},
		Complex128: {Sum: sum[complex128], Prod: prodComplex128},
	}
}

func integerKernels[T integer]() [Prod + 1]Func {
	return [...]Func{And: and[T], Or: or[T], Xor: xor[T], Max: maximum[T], Min: minimum[T], Sum: sum[T], Prod: prod[T]}
}

func and[T integer](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = x[i] & y[i]
	}
}

func or[T integer](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = x[i] | y[i]
	}
}

func xor[T integer](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = x[i] ^ y[i]
	}
}

func maximum[T ordered](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = max(x[i], y[i])
	}
}

func minimum[T ordered](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = min(x[i], y[i])
	}
}

func sum[T number](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = x[i] + y[i]
	}
}

func prod[T ordered](dst, a, b []byte) {
	d, x, y := views[T](dst, a, b)
	for i := range d {
		d[i] = x[i] * y[i]
	}
}

// prodComplex64 works in double precision, as Go's own operator does.
func prodComplex64(dst, a, b []byte) {
	d, x, y := views[complex64](dst, a, b)
	for i := range d {
		d[i] = complex64(multiply(complex128(x[i]), complex128(y[i])))
	}
}

func prodComplex128(dst, a, b []byte) {
	d, x, y := views[complex128](dst, a, b)
	for i := range d {
		d[i] = multiply(x[i], y[i])
	}
}

// multiply returns x*y with each partial product rounded. The conversions stop
// the compiler from fusing a multiply and an add, as it would on some CPUs only.
func multiply(x, y complex128) complex128 {
	return complex(
		float64(real(x)*real(y))-float64(imag(x)*imag(y)),
		float64(imag(x)*real(y))+float64(real(x)*imag(y)),
	)
}
