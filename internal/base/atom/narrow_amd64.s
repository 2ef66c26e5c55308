#include "textflag.h"

TEXT ·asmLoad(SB), NOSPLIT, $0-24
	MOVQ p+0(FP), DI
	CMPQ size+8(FP), $1
	JNE two
	MOVB (DI), AX
	MOVBLZX AX, AX
	MOVQ AX, ret+16(FP)
	RET

two:
	MOVW (DI), AX
	MOVWLZX AX, AX
	MOVQ AX, ret+16(FP)
	RET

TEXT ·asmStore(SB), NOSPLIT, $0-24
	MOVQ p+0(FP), DI
	MOVQ v+16(FP), AX
	CMPQ size+8(FP), $1
	JNE two
	XCHGB AX, (DI)
	RET

two:
	XCHGW AX, (DI)
	RET

TEXT ·asmSwap(SB), NOSPLIT, $0-32
	MOVQ p+0(FP), DI
	MOVQ v+16(FP), AX
	CMPQ size+8(FP), $1
	JNE two
	XCHGB AX, (DI)
	MOVBLZX AX, AX
	MOVQ AX, ret+24(FP)
	RET

two:
	XCHGW AX, (DI)
	MOVWLZX AX, AX
	MOVQ AX, ret+24(FP)
	RET

TEXT ·asmAdd(SB), NOSPLIT, $0-32
	MOVQ p+0(FP), DI
	MOVQ v+16(FP), AX
	CMPQ size+8(FP), $1
	JNE two
	LOCK
	XADDB AX, (DI)
	MOVBLZX AX, AX
	MOVQ AX, ret+24(FP)
	RET

two:
	LOCK
	XADDW AX, (DI)
	MOVWLZX AX, AX
	MOVQ AX, ret+24(FP)
	RET

TEXT ·asmExchange(SB), NOSPLIT, $0-40
	MOVQ p+0(FP), DI
	MOVQ expected+16(FP), AX
	MOVQ v+24(FP), CX
	CMPQ size+8(FP), $1
	JNE two
	LOCK
	CMPXCHGB CX, (DI)
	MOVBLZX AX, AX
	MOVQ AX, ret+32(FP)
	RET

two:
	LOCK
	CMPXCHGW CX, (DI)
	MOVWLZX AX, AX
	MOVQ AX, ret+32(FP)
	RET
