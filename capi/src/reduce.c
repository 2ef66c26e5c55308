/* Reductions and scans. The core does them, but for a few elements among a few
 * PEs, and the arithmetic on long double, which Go lacks. */
#include <math.h>
#include <string.h>

#include "collective.h"
#include "round.h"

/* Buffers in the core may be aligned to only 8 bytes. */
typedef long double __attribute__((aligned(8))) loose_long_double;

#define EACH(type, expression)                                                                    \
    for (size_t i = 0; i < bytes / sizeof(type); i++) {                                           \
        type a = ((const type *)left)[i], b = ((const type *)right)[i];                           \
        ((type *)result)[i] = (type)(expression);                                                 \
    }                                                                                             \
    return

/* As in internal/base/folds, the first NaN wins, and -0 is less than +0. */
#define FLOAT_FOLD(name, type)                                                                    \
    static void name(int op, void *result, const void *left, const void *right, size_t bytes) {   \
        switch (op) {                                                                             \
        case OP_MAX: EACH(type, a > b || isnan(a) || (a == b && signbit(b)) ? a : b);             \
        case OP_MIN: EACH(type, a < b || isnan(a) || (a == b && signbit(a)) ? a : b);             \
        case OP_SUM: EACH(type, a + (isnan(a) ? a : b));                                          \
        case OP_PROD: EACH(type, (a * (isnan(a) ? a : b)));                                       \
        }                                                                                         \
    }

/* Integers are added and multiplied as unsigned, so that they wrap. */
#define INTEGER_FOLD(name, type)                                                                  \
    static void name(int op, void *result, const void *left, const void *right, size_t bytes) {   \
        switch (op) {                                                                             \
        case OP_MAX: EACH(type, a > b ? a : b);                                                   \
        case OP_MIN: EACH(type, a < b ? a : b);                                                   \
        case OP_SUM: EACH(type, (uint64_t)a + (uint64_t)b);                                       \
        case OP_PROD: EACH(type, (uint64_t)a * (uint64_t)b);                                      \
        case OP_AND: EACH(type, (a & b));                                                         \
        case OP_OR: EACH(type, a | b);                                                            \
        case OP_XOR: EACH(type, a ^ b);                                                           \
        }                                                                                         \
    }

INTEGER_FOLD(fold_int32, int32_t)
INTEGER_FOLD(fold_int64, int64_t)
INTEGER_FOLD(fold_uint32, uint32_t)
INTEGER_FOLD(fold_uint64, uint64_t)
FLOAT_FOLD(fold_float, float)
FLOAT_FOLD(fold_double, double)
FLOAT_FOLD(fold_long_double, loose_long_double)

static const fold_t folds[TYPE_COMPLEX128 + 1] = {
    [TYPE_INT32] = fold_int32,   [TYPE_INT64] = fold_int64,   [TYPE_UINT32] = fold_uint32,
    [TYPE_UINT64] = fold_uint64, [TYPE_FLOAT32] = fold_float, [TYPE_FLOAT64] = fold_double,
};

int reduce(call_t call, const struct group *group, int kind, int op, void *dest, const void *source, size_t count) {
    size_t bytes = bytes_of(call, count);
    source = own_copy(call, "source", source, bytes, READ);
    dest = own_copy(call, "dest", dest, bytes, WRITE);
    fold_t fold = folds[call->type];
    if (!group->nodes || kind != KIND_REDUCE || !fold || bytes == 0 || bytes > PAYLOAD_SIZE || group->size == 1) {
        CORE(reduce(call, group->id, kind, op, call->type ? NULL : fold_long_double, dest, source, bytes));
        return 0;
    }
    run_round(call, group, (struct signature){what_of(call, kind, op), bytes, 0}, source, bytes);
    for (int member = 1; member < group->size; member++) fold(op, dest, member == 1 ? payload_of(group, 0) : dest, payload_of(group, member), bytes);
    end_round(group);
    return 0;
}
