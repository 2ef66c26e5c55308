#include "textflag.h"

// Exclusive pairs work on every arm64 processor, with or without the LSE extension.

TEXT ·asmLoad(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R1
	MOVD size+8(FP), R2
	TBZ $0, R2, two
	LDARB (R1), R0
	MOVD R0, ret+16(FP)
	RET

two:
	LDARH (R1), R0
	MOVD R0, ret+16(FP)
	RET

TEXT ·asmStore(SB), NOSPLIT, $0-24
	MOVD p+0(FP), R1
	MOVD size+8(FP), R2
	MOVD v+16(FP), R3
	TBZ $0, R2, two
	STLRB R3, (R1)
	RET

two:
	STLRH R3, (R1)
	RET

TEXT ·asmSwap(SB), NOSPLIT, $0-32
	MOVD p+0(FP), R1
	MOVD size+8(FP), R2
	MOVD v+16(FP), R3
	TBZ $0, R2, two

one:
	LDAXRB (R1), R0
	STLXRB R3, (R1), R4
	CBNZ R4, one
	MOVD R0, ret+24(FP)
	RET

two:
	LDAXRH (R1), R0
	STLXRH R3, (R1), R4
	CBNZ R4, two
	MOVD R0, ret+24(FP)
	RET

TEXT ·asmAdd(SB), NOSPLIT, $0-32
	MOVD p+0(FP), R1
	MOVD size+8(FP), R2
	MOVD v+16(FP), R3
	TBZ $0, R2, two

one:
	LDAXRB (R1), R0
	ADD R3, R0, R5
	STLXRB R5, (R1), R4
	CBNZ R4, one
	MOVD R0, ret+24(FP)
	RET

two:
	LDAXRH (R1), R0
	ADD R3, R0, R5
	STLXRH R5, (R1), R4
	CBNZ R4, two
	MOVD R0, ret+24(FP)
	RET

TEXT ·asmExchange(SB), NOSPLIT, $0-40
	MOVD p+0(FP), R1
	MOVD size+8(FP), R2
	MOVD expected+16(FP), R5
	MOVD v+24(FP), R3
	TBZ $0, R2, two

one:
	LDAXRB (R1), R0
	CMP R5, R0
	BNE oneDone
	STLXRB R3, (R1), R4
	CBNZ R4, one
oneDone:
	MOVD R0, ret+32(FP)
	RET

two:
	LDAXRH (R1), R0
	CMP R5, R0
	BNE twoDone
	STLXRH R3, (R1), R4
	CBNZ R4, two
twoDone:
	MOVD R0, ret+32(FP)
	RET
