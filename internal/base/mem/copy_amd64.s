#include "textflag.h"

// func copyVectors(dst, src *byte, n int)
TEXT ·copyVectors(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	ADDQ SI, CX

loop:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VMOVDQU 64(SI), Y2
	VMOVDQU 96(SI), Y3
	VMOVDQA Y0, (DI)
	VMOVDQA Y1, 32(DI)
	VMOVDQA Y2, 64(DI)
	VMOVDQA Y3, 96(DI)
	SUBQ    $-128, SI
	SUBQ    $-128, DI
	CMPQ    SI, CX
	JB      loop
	VZEROUPPER
	RET

// func vendorPrefix() uint32
TEXT ·vendorPrefix(SB), NOSPLIT, $0-4
	XORL AX, AX
	CPUID
	MOVL BX, ret+0(FP)
	RET
