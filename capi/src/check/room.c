#include "check/room.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/sleep.h"

struct check_reader checker;

/* The doorbell is odd while the checker may be asleep. */
static void wake_checker(void) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    uint32_t armed = __atomic_load_n(checker.doorbell, __ATOMIC_SEQ_CST);
    if (armed % 2 && __atomic_compare_exchange_n(checker.doorbell, &armed, armed + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) wake(checker.doorbell);
}

void make_room(struct track *track) {
    const struct timespec patience = {.tv_sec = 1}; /* the other two ends of the wait wake nobody */
    uint32_t half = track->mask + 1;
    wake_checker();
    for (;;) {
        uint32_t tail = __atomic_load_n(&track->tail, __ATOMIC_ACQUIRE);
        if ((int32_t)(tail - (track->limit - half)) >= 0 || __atomic_load_n(checker.forsaken, __ATOMIC_RELAXED)) break;
        if (__atomic_load_n(&job.ended, __ATOMIC_ACQUIRE)) return;
        syscall(SYS_futex, &track->tail, FUTEX_WAIT, tail, &patience);
    }
    track->limit += half;
}
