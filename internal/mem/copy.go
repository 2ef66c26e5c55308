package mem

// LargeCopy is the size from which Copy may beat Go's copy.
const LargeCopy = 256 << 10

// Copy is Go's copy, tuned for large sizes. It moves a lone word of 2, 4 or 8 bytes in one piece.
func Copy(dst, src []byte) {
	if n := min(len(dst), len(src)); n >= LargeCopy && !Race { // the race detector does not see assembly
		copyLarge(dst[:n], src[:n])
	} else if n == 2 { // which copy would move a byte at a time, and a waiter see half of
		*As[uint16](dst) = *As[uint16](src)
	} else {
		copy(dst, src)
	}
}
