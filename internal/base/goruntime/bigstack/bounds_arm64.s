#include "textflag.h"

// A goroutine's record starts with its stack's bounds, which cgo relies on too.
TEXT ·bounds(SB), NOSPLIT, $0-16
	MOVD 0(g), R0
	MOVD R0, low+0(FP)
	MOVD 8(g), R0
	MOVD R0, high+8(FP)
	RET
