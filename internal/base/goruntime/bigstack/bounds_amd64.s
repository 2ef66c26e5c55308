#include "textflag.h"

// A goroutine's record starts with its stack's bounds, which cgo relies on too.
TEXT ·bounds(SB), NOSPLIT, $0-16
	MOVQ TLS, CX
	MOVQ 0(CX)(TLS*1), CX
	MOVQ 0(CX), AX
	MOVQ AX, low+0(FP)
	MOVQ 8(CX), AX
	MOVQ AX, high+8(FP)
	RET
