/* The first moments of a wait, before the core takes it over. See internal/host/wait. */
#ifndef FARSIDE_PACE_H
#define FARSIDE_PACE_H

#include "base/state.h"

#pragma GCC visibility push(hidden)

struct pace {
    int spins, yields; /* left */
};

/* Where PEs outnumber cores, a few yields end most waits, and Go's code would run with cold caches. */
enum { CROWDED_YIELDS = 4 };

/* For a wait that only PEs of this host can end. */
INLINE struct pace begin_near_pace(void) {
    if (job.info.spin_turns == 0) return (struct pace){0, CROWDED_YIELDS};
    return (struct pace){__atomic_load_n(job.info.spins_to_skip, __ATOMIC_RELAXED) ? 0 : job.info.spin_turns, 0};
}

/* For any other, in which a transport needs the time. */
INLINE struct pace begin_pace(void) { return job.info.all_direct ? begin_near_pace() : (struct pace){0, 0}; }

bool yield_core(void);

/* Lets a moment pass, or reports false if the core should take over. */
INLINE bool pause_briefly(struct pace *pace) {
    if (UNLIKELY(pace->spins-- <= 0)) return pace->yields-- > 0 && yield_core();
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
    return true;
}

#pragma GCC visibility pop

#endif
