//go:build !race

#include "textflag.h"

// KERNEL defines func name(dst, a, b []byte). The body combines a block of a, in
// V0 and V1, with a block of b, in V2 and V3, into V0 and V1. It may overwrite
// any vector register. A block is loaded before it is stored, so dst may be a or b.
#define KERNEL(name, body) \
TEXT name(SB), NOSPLIT, $0-72; \
	MOVD   dst_base+0(FP), R0;       \
	MOVD   dst_len+8(FP), R3;        \
	MOVD   a_base+24(FP), R1;        \
	MOVD   b_base+48(FP), R2;        \
	CBZ    R3, done;                 \
loop:                                \
	VLD1.P 32(R1), [V0.B16, V1.B16]; \
	VLD1.P 32(R2), [V2.B16, V3.B16]; \
	body;                            \
	VST1.P [V0.B16, V1.B16], 32(R0); \
	SUBS   $32, R3;                  \
	BNE    loop;                     \
done:                                \
	RET

// Go's assembler lacks most NEON arithmetic, so it is encoded here. VOP sets
// Vd = Vn op Vm, where op is an opcode plus the width of its lanes.
#define VOP(op, d, n, m) WORD $((op) | (m)<<16 | (n)<<5 | (d))

#define I8 (0<<22)
#define I16 (1<<22)
#define I32 (2<<22)
#define I64 (3<<22)
#define F32 (0<<22)
#define F64 (1<<22)

#define OP_AND 0x4e201c00
#define OP_ORR 0x4ea01c00
#define OP_EOR 0x6e201c00
#define OP_ADD 0x4e208400
#define OP_MUL 0x4e209c00
#define OP_SMAX 0x4e206400
#define OP_SMIN 0x4e206c00
#define OP_UMAX 0x6e206400
#define OP_UMIN 0x6e206c00
#define OP_CMGT 0x4e203400
#define OP_CMHI 0x6e203400
#define OP_FADD 0x4e20d400
#define OP_FSUB 0x4ea0d400
#define OP_FMUL 0x6e20dc00
#define OP_FMAX 0x4e20f400
#define OP_FMIN 0x4ea0f400

// WIDEN turns the four floats of Vn into the doubles of Vlo and Vhi (FCVTL and
// FCVTL2). NARROW does the reverse (FCVTN and FCVTN2).
#define WIDEN(lo, hi, n) VOP(0x0e617800, lo, n, 0); VOP(0x4e617800, hi, n, 0)
#define NARROW(d, lo, hi) VOP(0x0e616800, d, lo, 0); VOP(0x4e616800, d, hi, 0)

#define LANES(op) VOP(op, 0, 0, 2); VOP(op, 1, 1, 3)

// NEON has no 64-bit min or max. Compare a > b, then take b's lane where that
// is false (VBIF) for a max, or true (VBIT) for a min.
#define SELECT64(greater, take) \
	VOP(greater+I64, 4, 0, 2);   \
	VOP(greater+I64, 5, 1, 3);   \
	take V4.B16, V2.B16, V0.B16; \
	take V5.B16, V3.B16, V1.B16

// MULTIPLY sets (re, im) to its product with (bre, bim), in double precision.
#define MULTIPLY(re, im, bre, bim) \
	VOP(OP_FMUL+F64, 30, im, bim); \
	VOP(OP_FMUL+F64, 31, re, bim); \
	VOP(OP_FMUL+F64, re, re, bre); \
	VOP(OP_FMUL+F64, im, im, bre); \
	VOP(OP_FSUB+F64, re, re, 30);  \
	VOP(OP_FADD+F64, im, im, 31)

// The complex products first part a into V4 (real) and V5 (imaginary), and b
// into V6 and V7.
#define PROD_COMPLEX128 \
	VUZP1 V1.D2, V0.D2, V4.D2; \
	VUZP2 V1.D2, V0.D2, V5.D2; \
	VUZP1 V3.D2, V2.D2, V6.D2; \
	VUZP2 V3.D2, V2.D2, V7.D2; \
	MULTIPLY(4, 5, 6, 7);      \
	VZIP1 V5.D2, V4.D2, V0.D2; \
	VZIP2 V5.D2, V4.D2, V1.D2

#define PROD_COMPLEX64 \
	VUZP1 V1.S4, V0.S4, V4.S4; \
	VUZP2 V1.S4, V0.S4, V5.S4; \
	VUZP1 V3.S4, V2.S4, V6.S4; \
	VUZP2 V3.S4, V2.S4, V7.S4; \
	WIDEN(16, 20, 4);          \
	WIDEN(17, 21, 5);          \
	WIDEN(18, 22, 6);          \
	WIDEN(19, 23, 7);          \
	MULTIPLY(16, 17, 18, 19);  \
	MULTIPLY(20, 21, 22, 23);  \
	NARROW(4, 16, 20);         \
	NARROW(5, 17, 21);         \
	VZIP1 V5.S4, V4.S4, V0.S4; \
	VZIP2 V5.S4, V4.S4, V1.S4

KERNEL(·vecAnd, LANES(OP_AND))
KERNEL(·vecOr, LANES(OP_ORR))
KERNEL(·vecXor, LANES(OP_EOR))

KERNEL(·vecMaxInt8, LANES(OP_SMAX+I8))
KERNEL(·vecMaxInt16, LANES(OP_SMAX+I16))
KERNEL(·vecMaxInt32, LANES(OP_SMAX+I32))
KERNEL(·vecMaxInt64, SELECT64(OP_CMGT, VBIF))
KERNEL(·vecMaxUint8, LANES(OP_UMAX+I8))
KERNEL(·vecMaxUint16, LANES(OP_UMAX+I16))
KERNEL(·vecMaxUint32, LANES(OP_UMAX+I32))
KERNEL(·vecMaxUint64, SELECT64(OP_CMHI, VBIF))
KERNEL(·vecMaxFloat32, LANES(OP_FMAX+F32))
KERNEL(·vecMaxFloat64, LANES(OP_FMAX+F64))

KERNEL(·vecMinInt8, LANES(OP_SMIN+I8))
KERNEL(·vecMinInt16, LANES(OP_SMIN+I16))
KERNEL(·vecMinInt32, LANES(OP_SMIN+I32))
KERNEL(·vecMinInt64, SELECT64(OP_CMGT, VBIT))
KERNEL(·vecMinUint8, LANES(OP_UMIN+I8))
KERNEL(·vecMinUint16, LANES(OP_UMIN+I16))
KERNEL(·vecMinUint32, LANES(OP_UMIN+I32))
KERNEL(·vecMinUint64, SELECT64(OP_CMHI, VBIT))
KERNEL(·vecMinFloat32, LANES(OP_FMIN+F32))
KERNEL(·vecMinFloat64, LANES(OP_FMIN+F64))

KERNEL(·vecSum8, LANES(OP_ADD+I8))
KERNEL(·vecSum16, LANES(OP_ADD+I16))
KERNEL(·vecSum32, LANES(OP_ADD+I32))
KERNEL(·vecSum64, LANES(OP_ADD+I64))
KERNEL(·vecSumFloat32, LANES(OP_FADD+F32))
KERNEL(·vecSumFloat64, LANES(OP_FADD+F64))

KERNEL(·vecProd8, LANES(OP_MUL+I8))
KERNEL(·vecProd16, LANES(OP_MUL+I16))
KERNEL(·vecProd32, LANES(OP_MUL+I32))
KERNEL(·vecProdFloat32, LANES(OP_FMUL+F32))
KERNEL(·vecProdFloat64, LANES(OP_FMUL+F64))
KERNEL(·vecProdComplex64, PROD_COMPLEX64)
KERNEL(·vecProdComplex128, PROD_COMPLEX128)
