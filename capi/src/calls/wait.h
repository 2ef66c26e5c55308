/* Waits and tests. */
#ifndef FARSIDE_WAIT_H
#define FARSIDE_WAIT_H

#include "base/state.h"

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

uint64_t read_one(call_t, const void *ivar);
/* Returns the bits that met the condition. */
uint64_t wait_one(call_t, const void *ivar, int cmp, uint64_t value);
int test_one(call_t, const void *ivar, int cmp, uint64_t value);
int match_all(call_t, enum patience, struct condition);
size_t match_any(call_t, enum patience, struct condition);
size_t match_some(call_t, enum patience, struct condition, size_t *indices);

/* Takes note of the outcome of a call that tests instead of waiting. If the core
 * is to be told, it returns how many have failed in a row, and otherwise zero. */
unsigned polled(bool succeeded);

#pragma GCC visibility pop

#endif
