package main

// The benchmark's nth random number is the polynomial x^n over GF(2), modulo
// x^64 + x^2 + x + 1. Bit i holds the coefficient of x^i.
const polynomial = 0b111

// next multiplies by x.
func next(r uint64) uint64 { return r<<1 ^ (r>>63)*polynomial }

// randomAt jumps to the nth number by repeated squaring.
func randomAt(n int) uint64 {
	r := uint64(1)
	for power := next(1); n > 0; n, power = n/2, multiply(power, power) {
		if n%2 == 1 {
			r = multiply(r, power)
		}
	}
	return r
}

func multiply(a, b uint64) (product uint64) {
	for ; b != 0; a, b = next(a), b>>1 {
		product ^= a * (b & 1)
	}
	return product
}
