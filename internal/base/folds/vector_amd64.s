//go:build !race

#include "textflag.h"

// A body combines a block of a, in Y0, with a block of b, in Y1, into Y0. It may
// overwrite Y1 to Y3. A block is loaded before it is stored, so dst may be a or b.
#define BLOCK(offset, body) \
	VMOVDQU offset(SI)(AX*1), Y0; \
	VMOVDQU offset(DX)(AX*1), Y1; \
	body;                         \
	VMOVDQU Y0, offset(DI)(AX*1)

// KERNEL defines func name(dst, a, b []byte). It takes four blocks at a time up
// to offset BX, then single blocks up to offset CX.
#define KERNEL(name, body) \
TEXT name(SB), NOSPLIT, $0-72; \
	MOVQ    dst_base+0(FP), DI; \
	MOVQ    dst_len+8(FP), CX;  \
	MOVQ    a_base+24(FP), SI;  \
	MOVQ    b_base+48(FP), DX;  \
	XORL    AX, AX;             \
	MOVQ    CX, BX;             \
	ANDQ    $-128, BX;          \
	JZ      rest;               \
	PCALIGN $32;                \
four:                           \
	BLOCK(0, body);             \
	BLOCK(32, body);            \
	BLOCK(64, body);            \
	BLOCK(96, body);            \
	ADDQ    $128, AX;           \
	CMPQ    AX, BX;             \
	JB      four;               \
	JMP     rest;               \
one:                            \
	BLOCK(0, body);             \
	ADDQ    $32, AX;            \
rest:                           \
	CMPQ    AX, CX;             \
	JB      one;                \
	VZEROUPPER;                 \
	RET

#define LANES(op) op Y1, Y0, Y0

// AVX2 has no 64-bit min or max. These set the top bit of each lane of Y2 where
// a > b. Unsigned order is signed order, reversed where the top bits differ.
#define GREATER_INT64 VPCMPGTQ Y1, Y0, Y2
#define GREATER_UINT64 GREATER_INT64; VPXOR Y1, Y0, Y3; VPXOR Y3, Y2, Y2
#define MAX64(greater) greater; VBLENDVPD Y2, Y0, Y1, Y0
#define MIN64(greater) greater; VBLENDVPD Y2, Y1, Y0, Y0

// Given a NaN or two zeros, the float min and max instructions return b. Where a
// equals b (predicate 0), OR then prefers -0; unless they differ (4), AND prefers +0.
// Last, a NaN in a (3) takes over.
#define KEEP_NAN_OF_A(compare, blend) \
	compare $3, Y0, Y0, Y3; \
	blend   Y3, Y0, Y2, Y0

#define MIN_FLOAT(min, compare, blend) \
	min     Y1, Y0, Y2;     \
	compare $0, Y1, Y0, Y3; \
	VANDPS  Y0, Y3, Y3;     \
	VORPS   Y3, Y2, Y2;     \
	KEEP_NAN_OF_A(compare, blend)

#define MAX_FLOAT(max, compare, blend) \
	max     Y1, Y0, Y2;     \
	compare $4, Y1, Y0, Y3; \
	VORPS   Y0, Y3, Y3;     \
	VANDPS  Y3, Y2, Y2;     \
	KEEP_NAN_OF_A(compare, blend)

// There is no byte multiply: do the even and the odd bytes as 16-bit lanes.
#define PROD8 \
	VPMULLW Y1, Y0, Y2; \
	VPSLLW  $8, Y2, Y2; \
	VPSRLW  $8, Y2, Y2; \
	VPSRLW  $8, Y0, Y0; \
	VPSRLW  $8, Y1, Y1; \
	VPMULLW Y1, Y0, Y0; \
	VPSLLW  $8, Y0, Y0; \
	VPOR    Y2, Y0, Y0

// From 32-bit halves: lo(a)*lo(b) + (hi(a)*lo(b) + lo(a)*hi(b))<<32.
#define PROD64 \
	VPSRLQ   $32, Y0, Y2; \
	VPSRLQ   $32, Y1, Y3; \
	VPMULUDQ Y1, Y2, Y2;  \
	VPMULUDQ Y0, Y3, Y3;  \
	VPMULUDQ Y1, Y0, Y0;  \
	VPADDQ   Y3, Y2, Y2;  \
	VPSLLQ   $32, Y2, Y2; \
	VPADDQ   Y2, Y0, Y0

// (re a, im a)*re b -+ (im a, re a)*im b, for two complex128 values.
#define PROD_COMPLEX128 \
	VPERMILPD $5, Y0, Y2;  \
	VPERMILPD $15, Y1, Y3; \
	VMOVDDUP  Y1, Y1;      \
	VMULPD    Y1, Y0, Y0;  \
	VMULPD    Y3, Y2, Y2;  \
	VADDSUBPD Y2, Y0, Y0

// Each half of the block is widened, multiplied and narrowed. Uses Y4 to Y6 too.
#define PROD_COMPLEX64 \
	VEXTRACTF128 $1, Y0, X4; \
	VEXTRACTF128 $1, Y1, X5; \
	VCVTPS2PD    X0, Y0;     \
	VCVTPS2PD    X1, Y1;     \
	PROD_COMPLEX128;         \
	VCVTPD2PSY   Y0, X6;     \
	VCVTPS2PD    X4, Y0;     \
	VCVTPS2PD    X5, Y1;     \
	PROD_COMPLEX128;         \
	VCVTPD2PSY   Y0, X0;     \
	VINSERTF128  $1, X0, Y6, Y0

KERNEL(·vecAnd, LANES(VPAND))
KERNEL(·vecOr, LANES(VPOR))
KERNEL(·vecXor, LANES(VPXOR))

KERNEL(·vecMaxInt8, LANES(VPMAXSB))
KERNEL(·vecMaxInt16, LANES(VPMAXSW))
KERNEL(·vecMaxInt32, LANES(VPMAXSD))
KERNEL(·vecMaxInt64, MAX64(GREATER_INT64))
KERNEL(·vecMaxUint8, LANES(VPMAXUB))
KERNEL(·vecMaxUint16, LANES(VPMAXUW))
KERNEL(·vecMaxUint32, LANES(VPMAXUD))
KERNEL(·vecMaxUint64, MAX64(GREATER_UINT64))
KERNEL(·vecMaxFloat32, MAX_FLOAT(VMAXPS, VCMPPS, VBLENDVPS))
KERNEL(·vecMaxFloat64, MAX_FLOAT(VMAXPD, VCMPPD, VBLENDVPD))

KERNEL(·vecMinInt8, LANES(VPMINSB))
KERNEL(·vecMinInt16, LANES(VPMINSW))
KERNEL(·vecMinInt32, LANES(VPMINSD))
KERNEL(·vecMinInt64, MIN64(GREATER_INT64))
KERNEL(·vecMinUint8, LANES(VPMINUB))
KERNEL(·vecMinUint16, LANES(VPMINUW))
KERNEL(·vecMinUint32, LANES(VPMINUD))
KERNEL(·vecMinUint64, MIN64(GREATER_UINT64))
KERNEL(·vecMinFloat32, MIN_FLOAT(VMINPS, VCMPPS, VBLENDVPS))
KERNEL(·vecMinFloat64, MIN_FLOAT(VMINPD, VCMPPD, VBLENDVPD))

KERNEL(·vecSum8, LANES(VPADDB))
KERNEL(·vecSum16, LANES(VPADDW))
KERNEL(·vecSum32, LANES(VPADDD))
KERNEL(·vecSum64, LANES(VPADDQ))
KERNEL(·vecSumFloat32, LANES(VADDPS))
KERNEL(·vecSumFloat64, LANES(VADDPD))

KERNEL(·vecProd8, PROD8)
KERNEL(·vecProd16, LANES(VPMULLW))
KERNEL(·vecProd32, LANES(VPMULLD))
KERNEL(·vecProd64, PROD64)
KERNEL(·vecProdFloat32, LANES(VMULPS))
KERNEL(·vecProdFloat64, LANES(VMULPD))
KERNEL(·vecProdComplex64, PROD_COMPLEX64)
KERNEL(·vecProdComplex128, PROD_COMPLEX128)
