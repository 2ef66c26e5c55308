#include "textflag.h"

TEXT ·currentG(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET

TEXT ·framePointer(SB), NOSPLIT|NOFRAME, $0-8
	MOVD R29, ret+0(FP)
	RET

TEXT ·Path(SB), NOSPLIT|NOFRAME, $0-32
	MOVD depth+8(FP), R0
	MOVD g, goroutine+16(FP)
	MOVD 8(g), R1 // the stack's high end
	MOVD R29, R2
	MOVD ZR, R3
	MOVD $0x9e3779b97f4a7c15, R4
	MOVD skip+0(FP), R5
	CBZ  R5, next
	MOVD 0(R2), R2

next:
	MOVD 8(R2), R5
	ADD  R5, R3
	MUL  R4, R3
	MOVD 0(R2), R2
	CMP  R29, R2
	BLS  done
	CMP  R1, R2
	BHS  done
	SUBS $1, R0
	BGT  next

done:
	MOVD R3, hash+24(FP)
	RET
