package radix

import "slices"

const block = 32

// Merge fills dst with the sorted slices a and b, which it must not overlap.
func Merge[T Integer](dst, a, b []T) {
	for len(a) >= block && len(b) >= block {
		switch {
		case a[block-1] <= b[0]:
			copy(dst, a[:block])
			a, dst = a[block:], dst[block:]
		case b[block-1] <= a[0]:
			copy(dst, b[:block])
			b, dst = b[block:], dst[block:]
		default:
			front, back := mergeEnds(dst, a, b)
			a, b, dst = a[front:len(a)-back], b[block/2-front:len(b)-(block/2-back)], dst[block/2:len(dst)-block/2]
		}
	}
	for ; len(a) > 0 && len(b) > 0; dst = dst[1:] {
		if b[0] < a[0] {
			dst[0], b = b[0], b[1:]
		} else {
			dst[0], a = a[0], a[1:]
		}
	}
	copy(dst[copy(dst, a):], b)
}

// mergeEnds fills half a block at each end of dst, and returns how many elements each took from a.
// It has no branch to mispredict, and the two ends' loads overlap.
func mergeEnds[T Integer](dst, a, b []T) (front, back int) {
	const half, mask = block / 2, block/2 - 1
	headA, headB, head := (*[half]T)(a), (*[half]T)(b), (*[half]T)(dst)
	tailA, tailB, tail := (*[half]T)(a[len(a)-half:]), (*[half]T)(b[len(b)-half:]), (*[half]T)(dst[len(dst)-half:])
	for i := range half {
		x, y := headA[front&mask], headB[(i-front)&mask]
		head[i], front = min(x, y), front+oneIf(x <= y)
		x, y = tailA[(mask-back)&mask], tailB[(mask-i+back)&mask]
		tail[mask-i], back = max(x, y), back+oneIf(x > y)
	}
	return front, back
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Insert merges a few sorted elements into s, which is sorted but for as many unused places at its end.
func Insert[T any](s, few []T, compare func(a, b T) int) {
	end := len(s) - len(few)
	for i, v := range slices.Backward(few) {
		at, _ := slices.BinarySearchFunc(s[:end], v, compare)
		copy(s[at+i+1:], s[at:end])
		s[at+i], end = v, at
	}
}
