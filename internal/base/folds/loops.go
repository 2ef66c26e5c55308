package folds

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type ordered interface{ integer | float32 | float64 }

type number interface {
	ordered | complex64 | complex128
}

// blockSize is the number of bytes the assembly takes at a time: one AVX2
// register, or two of NEON's.
const blockSize = 32

// build returns a kernel for every valid pair. Each hands its whole blocks to
// that pair's entry in asm, if there is one, and loops over the rest in Go.
func build(asm table) table {
	return table{
		Int8:       integerKernels[int8](asm[Int8]),
		Int16:      integerKernels[int16](asm[Int16]),
		Int32:      integerKernels[int32](asm[Int32]),
		Int64:      integerKernels[int64](asm[Int64]),
		Uint8:      integerKernels[uint8](asm[Uint8]),
		Uint16:     integerKernels[uint16](asm[Uint16]),
		Uint32:     integerKernels[uint32](asm[Uint32]),
		Uint64:     integerKernels[uint64](asm[Uint64]),
		Float32:    orderedKernels[float32](asm[Float32]),
		Float64:    orderedKernels[float64](asm[Float64]),
		Complex64:  complexKernels[complex64](asm[Complex64]),
		Complex128: complexKernels[complex128](asm[Complex128]),
	}
}

func integerKernels[T integer](asm row) row {
	r := orderedKernels[T](asm)
	r[And], r[Or], r[Xor] = and[T](asm[And]), or[T](asm[Or]), xor[T](asm[Xor])
	return r
}

func orderedKernels[T ordered](asm row) row {
	return row{Max: maximum[T](asm[Max]), Min: minimum[T](asm[Min]), Sum: sum[T](asm[Sum]), Prod: prod[T](asm[Prod])}
}

func complexKernels[T complex64 | complex128](asm row) row {
	return row{Sum: complexSum[T](asm[Sum]), Prod: complexProd[T](asm[Prod])}
}

// begin checks the lengths, runs asm over the whole blocks, and returns the
// number of bytes done.
func begin(asm Func, dst, a, b []byte) (done int) {
	if len(a) < len(dst) || len(b) < len(dst) {
		panic(lengthError{len(dst), len(a), len(b)})
	}
	if len(dst) >= blockSize && asm != nil {
		done = len(dst) &^ (blockSize - 1)
		asm(dst[:done], a, b)
	}
	return done
}

// The kernels are closures because a generic function's hidden type argument
// would push a slice onto the stack. Their makers must not be inlined, since
// the compiler inlines no calls within the closure's copy.

//go:noinline
func and[T integer](asm Func) Func {
	return func(dst, a, b []byte) {
		for i := count[T](begin(asm, dst, a, b)); i < count[T](len(dst)); i++ {
			*at[T](dst, i) = AndOf(*at[T](a, i), *at[T](b, i))
		}
	}
}

//go:noinline
func or[T integer](asm Func) Func {
	return func(dst, a, b []byte) {
		for i := count[T](begin(asm, dst, a, b)); i < count[T](len(dst)); i++ {
			*at[T](dst, i) = OrOf(*at[T](a, i), *at[T](b, i))
		}
	}
}

//go:noinline
func xor[T integer](asm Func) Func {
	return func(dst, a, b []byte) {
		for i := count[T](begin(asm, dst, a, b)); i < count[T](len(dst)); i++ {
			*at[T](dst, i) = XorOf(*at[T](a, i), *at[T](b, i))
		}
	}
}

//go:noinline
func maximum[T ordered](asm Func) Func {
	return func(dst, a, b []byte) {
		for i := count[T](begin(asm, dst, a, b)); i < count[T](len(dst)); i++ {
			*at[T](dst, i) = MaxOf(*at[T](a, i), *at[T](b, i))
		}
	}
}

//go:noinline
func minimum[T ordered](asm Func) Func {
	return func(dst, a, b []byte) {
		for i := count[T](begin(asm, dst, a, b)); i < count[T](len(dst)); i++ {
			*at[T](dst, i) = MinOf(*at[T](a, i), *at[T](b, i))
		}
	}
}

//go:noinline
func sum[T ordered](asm Func) Func {
	return func(dst, a, b []byte) {
		for i := count[T](begin(asm, dst, a, b)); i < count[T](len(dst)); i++ {
			*at[T](dst, i) = SumOf(*at[T](a, i), *at[T](b, i))
		}
	}
}

//go:noinline
func prod[T ordered](asm Func) Func {
	return func(dst, a, b []byte) {
		for i := count[T](begin(asm, dst, a, b)); i < count[T](len(dst)); i++ {
			*at[T](dst, i) = ProdOf(*at[T](a, i), *at[T](b, i))
		}
	}
}

// complexSum works in double precision too, which rounds a sum of two float32 values no differently.
//
//go:noinline
func complexSum[T complex64 | complex128](asm Func) Func {
	return func(dst, a, b []byte) {
		for i := count[T](begin(asm, dst, a, b)); i < count[T](len(dst)); i++ {
			x, y := complex128(*at[T](a, i)), complex128(*at[T](b, i))
			*at[T](dst, i) = T(complex(SumOf(real(x), real(y)), SumOf(imag(x), imag(y))))
		}
	}
}

// complexProd works in double precision even for complex64, as Go's * does.
//
//go:noinline
func complexProd[T complex64 | complex128](asm Func) Func {
	return func(dst, a, b []byte) {
		for i := count[T](begin(asm, dst, a, b)); i < count[T](len(dst)); i++ {
			x, y := complex128(*at[T](a, i)), complex128(*at[T](b, i))
			*at[T](dst, i) = T(complex(
				ProdOf(real(x), real(y))-ProdOf(imag(x), imag(y)),
				SumOf(ProdOf(imag(x), real(y)), ProdOf(real(x), imag(y))),
			))
		}
	}
}
