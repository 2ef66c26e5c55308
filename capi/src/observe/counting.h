/* Keeping the totals of a profile, as package tally does for Go. */
#ifndef FARSIDE_COUNTING_H
#define FARSIDE_COUNTING_H

#include "base/blocking.h"
#include "observe/recorder.h"

#pragma GCC visibility push(hidden)

/* A call with no target or no bytes has TRACE_NONE for them. */
INLINE void count_call(struct recorder *r, struct tally *tally, int category, int target, int64_t bytes) {
    tally->calls++;
    current_tally = tally;
    if (bytes > 0) tally->bytes += (uint64_t)bytes;
    if (category > TRACE_ATOMIC || UNLIKELY((unsigned)target >= (unsigned)job.info.size)) return;
    struct account *account = &r->accounts[target];
    account->calls++;
    if (bytes > 0) *(category == TRACE_GET ? &account->bytes_in : &account->bytes_out) += (uint64_t)bytes;
}

/* Counts a call that need not be timed. Otherwise it does nothing, and reports false. */
INLINE bool count_quickly(struct origin origin, int category, int target, int64_t bytes) {
    struct recorder *r = counting;
    if (UNLIKELY(!r) || UNLIKELY(bytes > TALLY_SHORT_BYTES)) return false;
    if (!origin.code) __builtin_unreachable();
    const struct path *path = *bucket_of(&r->paths, origin);
    while (LIKELY(path) && !is_path_of(path, origin)) path = path->next;
    if (UNLIKELY(!path) || UNLIKELY(path->tally->calls >= path->tally->due)) return false;
    count_call(r, path->tally, category, target, bytes);
    return true;
}

/* Is the same, not inlined. */
bool count_apart(struct origin, int category, int target, int64_t bytes);

/* These enclose any other call. One that is short takes less time than reading the clock, unless it blocks. */
void begin_counting(struct tally *, int category, int target, int64_t bytes, bool is_short);
void end_counting(void);

/* Moves the call that has just ended to another tally. It must have had no target. */
void recount_last(struct tally *);

#pragma GCC visibility pop

#endif
