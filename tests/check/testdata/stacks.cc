// Each case ends with a store that races, whose callers the report names. It is built without optimisation.
#include <setjmp.h>

#include "case.h"

long data;
static jmp_buf place;

enum ending { STORES, RETURNS, JUMPS, THROWS };

static void end(ending how) {
    if (how == JUMPS) longjmp(place, 1);
    if (how == THROWS) throw how;
    if (how == STORES && me == 0) data = 1;
}

template <int depth> void descend(ending how) { descend<depth - 1>(how); }
template <> void descend<0>(ending how) { end(how); }

static void race() {
    if (me == 1) shmem_p(&data, 1, 0);
    descend<0>(STORES);
}

// Functions that lie so far apart want the same place in the table of those that are active.
template <bool is_outer> __attribute__((aligned(2048))) void recurse(int depth) { depth ? recurse<false>(depth - 1) : race(); }

CASE(recursion) { recurse<true>(1000); }

CASE(after_jumps) {
    for (volatile int i = 0; i < 100; i = i + 1)
        if (!setjmp(place)) descend<3>(JUMPS);
    race();
}

CASE(after_exceptions) {
    for (int i = 0; i < 100; i++) try {
        descend<3>(THROWS);
    } catch (ending) {}
    race();
}

// Its frame is pushed out of the ring.
static void enter(bool races) { races ? race() : descend<200>(RETURNS); }
CASE(after_a_deep_stack) { enter(false), enter(true); }
