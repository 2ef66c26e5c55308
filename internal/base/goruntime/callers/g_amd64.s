#include "textflag.h"

TEXT ·currentG(SB), NOSPLIT, $0-8
	MOVQ TLS, CX
	MOVQ 0(CX)(TLS*1), AX
	MOVQ AX, ret+0(FP)
	RET

TEXT ·framePointer(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ BP, ret+0(FP)
	RET

TEXT ·Path(SB), NOSPLIT|NOFRAME, $0-32
	MOVQ  depth+8(FP), CX
	MOVQ  TLS, AX
	MOVQ  0(AX)(TLS*1), AX
	MOVQ  AX, goroutine+16(FP)
	MOVQ  8(AX), SI // the stack's high end
	MOVQ  BP, BX
	CMPQ  skip+0(FP), $0
	CMOVQNE 0(BX), BX
	XORL  DX, DX
	MOVQ  $0x9e3779b97f4a7c15, DI

next:
	ADDQ  8(BX), DX
	IMULQ DI, DX
	MOVQ  0(BX), BX
	CMPQ  BX, SP
	JLS   done
	CMPQ  BX, SI
	JCC   done
	DECQ  CX
	JGT   next

done:
	MOVQ DX, hash+24(FP)
	RET
