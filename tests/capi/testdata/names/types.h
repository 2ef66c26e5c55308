/* Macros that define a struct type. */
#pragma once

#include <complex.h>
#include <stdlib.h>

#include "names.h"

#define DEFINE_TYPE(name, T, from_integer, cases)                                                 \
    static void set_##name(void *p, int64_t v) { *(T *)p = (T)(from_integer); }                   \
    static bool equal_##name(const void *p, const void *q) { return *(const T *)p == *(const T *)q; } \
    static void fold_##name(enum operation op, void *sum, const void *p) {                        \
        T *a = sum, b = *(const T *)p;                                                            \
        switch (op) {                                                                             \
        case ADD: *a += b; break;                                                                 \
        case MULTIPLY: *a *= b; break;                                                            \
        cases default: abort();                                                                   \
        }                                                                                         \
    }                                                                                             \
    const struct type type_##name = {sizeof(T), set_##name, equal_##name, fold_##name}

#define ORDERED_CASES case MINIMUM: *a = b < *a ? b : *a; break; case MAXIMUM: *a = b > *a ? b : *a; break;
#define BITWISE_CASES case AND: *a &= b; break; case OR: *a |= b; break; case XOR: *a ^= b; break;

#define INTEGER(name, T) DEFINE_TYPE(name, T, (unsigned __int128)(v * 3) << 64 | (uint64_t)v, ORDERED_CASES BITWISE_CASES)
#define REAL(name, T) DEFINE_TYPE(name, T, v, ORDERED_CASES)
#define COMPLEX(name, T) DEFINE_TYPE(name, T, v + v % 2 * I, )
