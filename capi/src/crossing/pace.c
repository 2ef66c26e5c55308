#include "crossing/pace.h"

#include <linux/futex.h>
#include <sched.h>
#include <time.h>

#include "base/doorbell.h"
#include "base/kernel.h"

static int64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

/* Returns that of the caller's CPU. If the thread has moved, it wakes those that it left behind. */
static struct run_queue *run_queue(void) {
    static THREAD_LOCAL struct run_queue *last;
    struct run_queue *q = &job.info.run_queues[(unsigned)sched_getcpu() % RUN_QUEUES];
    if (last != q && last) ring(&last->doorbell);
    last = q;
    return q;
}

static bool is_still(const struct run_queue *q, uint32_t turn) { return __atomic_load_n(&q->turns, __ATOMIC_SEQ_CST) == turn; }

/* As Waiter.handOver in the core. */
static bool hand_over(void) {
    bool was_woken = false;
    struct run_queue *q = run_queue();
    __atomic_add_fetch(&q->yielders, 1, __ATOMIC_SEQ_CST);
    uint32_t turn = __atomic_add_fetch(&q->turns, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&q->doorbell, __ATOMIC_SEQ_CST) & 1) {
        ring_armed(&q->doorbell);
    } else {
        sched_yield();
    }
    if (is_still(q, turn) && __atomic_load_n(&q->yielders, __ATOMIC_SEQ_CST) > 1) {
        uint32_t seen = __atomic_or_fetch(&q->doorbell, 1, __ATOMIC_SEQ_CST); /* pairs with ring above */
        struct timespec timeout = {.tv_nsec = LONGEST_HANDOVER_NANOSECONDS};
        if (is_still(q, turn)) {
            KERNEL(futex, &q->doorbell, FUTEX_WAIT, seen, &timeout);
            was_woken = __atomic_load_n(&q->doorbell, __ATOMIC_RELAXED) != seen;
        }
    }
    __atomic_sub_fetch(&q->yielders, 1, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(&q->turns, 1, __ATOMIC_SEQ_CST);
    return was_woken;
}

bool yield_core(void) {
    static THREAD_LOCAL int64_t no_yields_until;
    int64_t before = now();
    if (before < no_yields_until) return false;
    if (job.info.run_queues) {
        if (hand_over()) return true;
    } else {
        sched_yield();
    }
    int64_t after = now();
    if (after - before > SLOW_YIELD_NANOSECONDS) no_yields_until = after + YIELD_PAUSE_NANOSECONDS;
    return true;
}
