package mem

func copyLarge(dst, src []byte) { copy(dst, src) }
