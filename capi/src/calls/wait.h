/* Waits and tests. */
#ifndef FARSIDE_WAIT_H
#define FARSIDE_WAIT_H

#include "memory/locate.h"

#pragma GCC visibility push(hidden)

/* What a call asks of some of this PE's integers. */
struct condition {
    const void *ivars;
    size_t count;
    const int *status; /* nonzero leaves an element out */
    int cmp;
    uint64_t value;     /* as bits */
    const void *values; /* one for each element, if is_vector */
    bool is_vector;
};

enum patience { TEST, WAIT };

uint64_t read_one_slowly(call_t, const void *ivar);
uint64_t wait_one_slowly(call_t, const void *ivar, int cmp, uint64_t value);
int test_one_slowly(call_t, const void *ivar, int cmp, uint64_t value);
int match_all(call_t, enum patience, struct condition);
size_t match_any(call_t, enum patience, struct condition);
size_t match_some(call_t, enum patience, struct condition, size_t *indices);

/* Takes note of the outcome of a call that tests instead of waiting. If the core
 * is to be told, it returns how many have failed in a row, and otherwise zero. */
INLINE unsigned polled(bool succeeded) {
    shmemx_failed_polls = succeeded ? 0 : shmemx_failed_polls + 1;
    return !succeeded && shmemx_must_tell_core(DIRECT_PATH, shmemx_failed_polls) ? shmemx_failed_polls : 0;
}

INLINE uint64_t element(const void *array, size_t i, size_t size) { return shmemx_acquire((const char *)array + i * size, size); }

INLINE bool is_signed(call_t call) { return call->type <= TYPE_INT64; }

INLINE bool compares(call_t call, uint64_t bits, int cmp, uint64_t value) { return shmemx_compares(bits, cmp, value, call->size, is_signed(call)); }

INLINE uint64_t read_one(call_t call, const void *ivar) {
    uint64_t seen;
    return shmemx_try_read(DIRECT_PATH, &seen, ivar, call->size) ? seen : read_one_slowly(call, ivar);
}

/* Returns the bits that met the condition. */
INLINE uint64_t wait_one(call_t call, const void *ivar, int cmp, uint64_t value) {
    uint64_t seen;
    return shmemx_try_wait(DIRECT_PATH, &seen, ivar, call->size, is_signed(call), cmp, value) ? seen : wait_one_slowly(call, ivar, cmp, value);
}

INLINE int test_one(call_t call, const void *ivar, int cmp, uint64_t value) {
    int result;
    return shmemx_try_test(DIRECT_PATH, &result, ivar, call->size, is_signed(call), cmp, value) ? result : test_one_slowly(call, ivar, cmp, value);
}

#pragma GCC visibility pop

#endif
