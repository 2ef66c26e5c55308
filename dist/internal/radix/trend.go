package radix

import "cmp"

// A Trend is what a few elements of a slice say of its order. That of several slices together is at least their greatest.
type Trend int

// The trends.
const (
	Level Trend = iota
	Descends
	Other
)

// TrendOf compares elements at even distances, and allows for a stray among them.
func TrendOf[T any](s []T, compare func(a, b T) int) Trend {
	const samples = 16
	step, rises, falls := max(len(s)/samples, 1), 0, 0
	for i := step; i < len(s) && rises <= 2; i += step {
		order := compare(s[i-step], s[i])
		rises, falls = rises+oneIf(order < 0), falls+oneIf(order > 0)
	}
	switch {
	case rises+falls == 0:
		return Level
	case rises <= 2 && 4*rises < falls:
		return Descends
	}
	return Other
}

// Reverse fills dst with src from back to front, and reports whether dst then ascends. It may say no for NaNs that are in order.
//
//go:noinline
func Reverse[T cmp.Ordered](dst, src []T) bool {
	ascends := true
	for dst = dst[:len(src)]; len(src) > 4; dst, src = dst[:len(dst)-4], src[4:] {
		a, b, c, d, to := src[0], src[1], src[2], src[3], (*[4]T)(dst[len(dst)-4:])
		ascends = ascends && a >= b && b >= c && c >= d && d >= src[4]
		to[3], to[2], to[1], to[0] = a, b, c, d
	}
	for i, v := range src {
		dst[len(dst)-1-i], ascends = v, ascends && (i == 0 || src[i-1] >= v)
	}
	return ascends
}
