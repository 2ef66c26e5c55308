#include "calls/reduce.h"

#include <math.h>
#include <string.h>

#include "calls/collective.h"
#include "folds_generated.h"
#include "crossing/entry.h"

/* Buffers in the core may be aligned to only 8 bytes. */
typedef long double __attribute__((aligned(8))) loose_long_double;

/* Go's conversion and built-in functions, for the bodies in folds_generated.h, which come from internal/base/folds. */
#define T(x) (x)
#define IsNaN(x) ((x) != (x))
#define IS_MINUS(x) ((__typeof__(x))0.5 != 0 && signbit((double)(x)))
#define max(a, b) (a < b || (UNLIKELY(a == b) && IS_MINUS(a)) ? b : a)
#define min(a, b) (a > b || (UNLIKELY(a == b) && IS_MINUS(b)) ? b : a)

#define COMBINER(name, OP, type) INLINE type name##_##OP(type a, type b) OP##_OF
#define LOOP(name, OP, type)                                                                      \
    case OP_##OP:                                                                                 \
        _Pragma("GCC ivdep") /* result is left, or apart from both */                             \
        for (size_t i = 0; i < bytes / sizeof(type); i++) ((type *)result)[i] = name##_##OP(((const type *)left)[i], ((const type *)right)[i]); \
        return;

/* Integers are added and multiplied as unsigned, so that they wrap. */
#define FLOAT_OPS(X, name, type, wrapping) X(name, MAX, type) X(name, MIN, type) X(name, SUM, wrapping) X(name, PROD, wrapping)
#define INTEGER_OPS(X, name, type, wrapping) FLOAT_OPS(X, name, type, wrapping) X(name, AND, type) X(name, OR, type) X(name, XOR, type)

#define FOLD(name, OPS, type, wrapping)                                                           \
    OPS(COMBINER, name, type, wrapping)                                                           \
    static void name(int op, void *result, const void *left, const void *right, size_t bytes) {   \
        switch (op) { OPS(LOOP, name, type, wrapping) }                                           \
    }

FOLD(fold_int32, INTEGER_OPS, int32_t, uint32_t)
FOLD(fold_int64, INTEGER_OPS, int64_t, uint64_t)
FOLD(fold_uint32, INTEGER_OPS, uint32_t, uint32_t)
FOLD(fold_uint64, INTEGER_OPS, uint64_t, uint64_t)
FOLD(fold_float, FLOAT_OPS, float, float)
FOLD(fold_double, FLOAT_OPS, double, double)
FOLD(fold_long_double, FLOAT_OPS, loose_long_double, loose_long_double)

static const fold_t folds[TYPE_COMPLEX128 + 1] = {
    [TYPE_INT32] = fold_int32,   [TYPE_INT64] = fold_int64,   [TYPE_UINT32] = fold_uint32,
    [TYPE_UINT64] = fold_uint64, [TYPE_FLOAT32] = fold_float, [TYPE_FLOAT64] = fold_double,
};

int reduce(call_t call, const struct group *group, int kind, int op, void *dest, const void *source, size_t count) {
    size_t bytes = bytes_of(call, count);
    source = own_copy(call, "source", source, bytes, READ);
    dest = own_copy(call, "dest", dest, bytes, WRITE);
    fold_t fold = folds[call->type];
    enum { FEW_FLOATS = 256 }; /* bytes; for their minimum and maximum, only the core has vectors */
    bool compares_floats = call->type >= TYPE_FLOAT32 && (op == OP_MIN || op == OP_MAX);
    if (!group->carries_data || !fold || bytes == 0 || bytes > PAYLOAD_SIZE || bytes * group->size > REDUNDANT_UP_TO || (compares_floats && bytes > FEW_FLOATS)) {
        CORE(reduce(call, group->id, kind, op, call->type ? NULL : fold_long_double, dest, source, bytes));
        return 0;
    }
    begin_round(call, group);
    run_round(call, group, (struct signature){what_of(call, kind, op), bytes, 0}, source, bytes);
    bool overlap = (uintptr_t)dest - (uintptr_t)source + bytes < 2 * bytes;
    int end = kind == KIND_REDUCE ? group->size : group->me + (kind == KIND_INCLUSIVE_SCAN);
    const void *sofar = NULL;
    for (int member = 0; member < end; member++) {
        const void *operand = member == group->me && !overlap ? source : payload_of(group, member, bytes);
        if (member > 0) fold(op, dest, sofar, operand, bytes);
        sofar = member > 0 ? dest : operand;
    }
    if (end == 0) memset(dest, 0, bytes);
    if (end == 1) memcpy(dest, sofar, bytes);
    end_round(group);
    return 0;
}
