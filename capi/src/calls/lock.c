#include "calls/lock.h"

#include "base/doorbell.h"
#include "calls/wait.h"
#include "crossing/entry.h"
#include "crossing/pace.h"
#include "memory/locate.h"
#include "memory/segments.h"
#include "teams/context.h"

static struct ticket_word *word_of(call_t call, long *lock) {
    char *at;
    if (!reach(lock, sizeof *lock, 0, &at)) at = locate(call, "lock", lock, sizeof *lock, 0, WRITE).at;
    require_aligned(call, "lock", lock, sizeof *lock);
    return (struct ticket_word *)at;
}

/* In a job on several hosts, the core does it all. */
static struct far_lock far_lock_at(call_t call, long *lock) {
    uint64_t ref = locate(call, "lock", lock, sizeof *lock, 0, WRITE).ref;
    require_aligned(call, "lock", lock, sizeof *lock);
    return (struct far_lock){ref, !same_executable || !find_global((uintptr_t)lock)};
}

static uint32_t holding(uint16_t ticket) { return (uint32_t)(job.info.rank + 1) << 16 | ticket; }

static uint16_t being_served(const struct ticket_word *word) { return (uint16_t)__atomic_load_n(&word->turn, __ATOMIC_ACQUIRE); }

static bool is_crowded(void) { return job.info.spin_turns == 0; }

/* As lock.Ticket's seatOf in the core. */
static struct lock_seat *seat_of(const struct ticket_word *word, uint16_t ticket) {
    return &job.info.lock_seats[((uintptr_t)word / sizeof *word * LOCK_SEATS_APART + ticket) % LOCK_SEATS];
}

/* A waiter that is not next has the time to enter the core, which keeps it off the word. */
static void await_turn(call_t call, struct ticket_word *word, uint16_t ticket) {
    BLOCKING;
    if ((uint16_t)(ticket - being_served(word)) > 1 && !is_crowded()) CORE(await_front(call, word, ticket));
    for (struct pace pace = begin_pace(); being_served(word) != ticket;) {
        if (!pause_briefly(&pace)) {
            CORE(await_turn(call, word, ticket));
            return;
        }
    }
}

void set_lock(call_t call, long *lock) {
    if (job.info.local_ranks) {
        struct far_lock far = far_lock_at(call, lock);
        CORE(lock_far(call, far));
        return;
    }
    struct ticket_word *word = word_of(call, lock);
    uint16_t ticket = (uint16_t)__atomic_fetch_add(&word->next, 1, __ATOMIC_SEQ_CST);
    if (being_served(word) != ticket) await_turn(call, word, ticket);
    __atomic_store_n(&word->turn, holding(ticket), __ATOMIC_RELAXED);
}

static int tested(call_t call, bool taken, struct ticket_word *word, struct far_lock far) {
    unsigned failures = polled(taken);
    if (UNLIKELY(failures)) CORE(lock_keeps_failing(call, failures, word, far));
    return !taken;
}

int test_lock(call_t call, long *lock) {
    if (job.info.local_ranks) {
        struct far_lock far = far_lock_at(call, lock);
        return tested(call, CORE(try_lock_far(call, far)), NULL, far);
    }
    struct ticket_word *word = word_of(call, lock);
    uint32_t next = __atomic_load_n(&word->next, __ATOMIC_RELAXED);
    bool taken = being_served(word) == (uint16_t)next &&
                 __atomic_compare_exchange_n(&word->next, &next, next + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    if (taken) __atomic_store_n(&word->turn, holding((uint16_t)next), __ATOMIC_RELAXED);
    return tested(call, taken, word, (struct far_lock){0});
}

void clear_lock(call_t call, long *lock) {
    if (job.info.local_ranks) {
        struct far_lock far = far_lock_at(call, lock);
        CORE(unlock_far(call, far));
        return;
    }
    struct ticket_word *word = word_of(call, lock);
    uint32_t turn = __atomic_load_n(&word->turn, __ATOMIC_RELAXED);
    uint16_t following = (uint16_t)(turn + 1);
    if (UNLIKELY(turn != holding((uint16_t)turn))) fail(call, "this PE does not hold the lock");
    if (!DIRECT.all_direct) quiet(call, SHMEM_CTX_DEFAULT);
    __atomic_store_n(&word->turn, following, __ATOMIC_SEQ_CST);
    uint16_t waiters = (uint16_t)(__atomic_load_n(&word->next, __ATOMIC_SEQ_CST) - following);
    if (waiters > 1 && !is_crowded()) __atomic_add_fetch(&seat_of(word, following + 1)->calls, 1, __ATOMIC_SEQ_CST);
    if (waiters > 0) ring(&seat_of(word, following)->doorbell);
}
