/* Timing the stretches in which a call of a profiled job blocks. A short call reads the clock only then. */
#ifndef FARSIDE_BLOCKING_H
#define FARSIDE_BLOCKING_H

#include "base/state.h"

#pragma GCC visibility push(hidden)

/* That of this thread's latest call, which may have returned. NULL unless the job is profiled. */
extern THREAD_LOCAL struct tally *current_tally;

INLINE uint64_t ticks(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
}

/* The counters of two cores may be out of step. */
INLINE uint64_t ticks_since(uint64_t start) {
    uint64_t now = ticks();
    return now > start ? now - start : 0;
}

/* Returns what end_blocking takes. Within another such stretch, that is NULL. */
INLINE struct tally *begin_blocking(void) {
    struct tally *tally = current_tally;
    if (LIKELY(!tally) || tally->since) return NULL;
    tally->since = ticks();
    return tally;
}

INLINE void end_blocking(struct tally **blocked) {
    struct tally *tally = *blocked;
    if (LIKELY(!tally)) return;
    uint64_t took = ticks_since(tally->since);
    tally->since = 0;
    tally->time += took;
}

/* The rest of the enclosing block is such a stretch. */
#define BLOCKING __attribute__((cleanup(end_blocking), unused)) struct tally *blocked = begin_blocking()

#pragma GCC visibility pop

#endif
