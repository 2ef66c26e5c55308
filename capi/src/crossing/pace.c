#include "crossing/pace.h"

#include <sched.h>
#include <time.h>

static int64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

bool yield_core(void) {
    static THREAD_LOCAL int64_t no_yields_until;
    int64_t before = now();
    if (before < no_yields_until) return false;
    sched_yield();
    int64_t after = now();
    if (after - before > SLOW_YIELD_NANOSECONDS) no_yields_until = after + YIELD_PAUSE_NANOSECONDS;
    return true;
}
