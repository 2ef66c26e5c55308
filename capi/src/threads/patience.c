/* A stopped thread may own any lock, so nothing here takes one. */
#include "threads/patience.h"

#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sleep.h"
#include "base/state.h"
#include "threads/freeze.h"
#include "threads/threads.h"

/* In milliseconds. Nothing shows that a handler polls for what a stopped thread would do, so after a while those run again. */
enum { BETWEEN_LOOKS = 50, UNTIL_THAW = 150 };

/* What the threads are doing. A core's thread counts only when it flushes for the handlers. */
struct look {
    int handlers_thread;
    bool writes, awaits_reader, awaits_lock; /* the handlers do */
    bool any_may_move;                       /* some thread does not wait for another with no timeout */
    int64_t cpu_time;                        /* of them all */
};

static bool look_at(int id, void *argument) {
    enum { OPERATION = 1, TIMEOUT = 3 }; /* among a futex call's arguments */
    struct look *look = argument;
    struct blocked_call call;
    bool runs_handlers = id == look->handlers_thread, is_core = is_core_thread(id), in_call = read_blocked_call(id, &call) == IN_CALL;
    enum destination destination = in_call && (runs_handlers || is_core) ? destination_of(&call) : NOT_OUTSIDE;
    if (destination != NOT_OUTSIDE) {
        look->writes = look->any_may_move = true;
        look->awaits_reader |= destination == JOB_OUTPUT;
    } else if (runs_handlers || (!is_core && state_of(id) != GONE)) {
        bool is_blocked = in_call && call.number == SYS_futex && !call.arguments[TIMEOUT];
        look->awaits_lock |= runs_handlers && is_blocked && call.arguments[OPERATION] == FUTEX_WAIT_PRIVATE;
        look->any_may_move |= !is_blocked;
        look->cpu_time += cpu_time_of(id);
    }
    return true;
}

static struct look look_at_threads(int handlers_thread) {
    int list = open_thread_list();
    struct look look = {.handlers_thread = handlers_thread, .any_may_move = list < 0 || !handlers_thread};
    each_thread(list, look_at, &look);
    close(list);
    return look;
}

void let_handlers_run(struct handlers *handlers) {
    __atomic_store_n(&handlers->may_run, 1, __ATOMIC_RELEASE);
    wake(&handlers->may_run);
}

const char *outwait_handlers(struct handlers *handlers) {
    static char why[32];
    uint32_t limit = __atomic_load_n(job.info.handler_time, __ATOMIC_RELAXED), waited = 0, taken = 0;
    for (struct look look = {.any_may_move = true}, before; waited < limit; waited += look.awaits_reader ? 0 : BETWEEN_LOOKS) {
        sleep_for(BETWEEN_LOOKS);
        before = look;
        look = look_at_threads(__atomic_load_n(&handlers->thread, __ATOMIC_RELAXED));
        if (!__atomic_load_n(&handlers->may_run, __ATOMIC_ACQUIRE)) {
            freeze_threads();
            let_handlers_run(handlers);
            taken = 0;
            look.any_may_move = true;
        } else if (look.writes || __atomic_load_n(&handlers->done, __ATOMIC_RELAXED)) {
            taken = 0;
        } else {
            /* The time in which the handlers get no CPU, or wait for the disk, says nothing. */
            bool has_run = look.cpu_time != before.cpu_time;
            enum thread_state state = state_of(look.handlers_thread);
            if (state == ASLEEP || (state == RUNNABLE && has_run)) taken += BETWEEN_LOOKS;
            bool is_deadlock = !look.any_may_move && !before.any_may_move && !has_run;
            enum thaw thawed = thawed_threads();
            if (is_deadlock && thawed == ALL_THREADS) return "as one is blocked on a lock or a thread";
            /* In a usual exit the main thread runs the handlers, so they can need it only for a lock that it holds. */
            if (is_deadlock) thaw_threads(thawed + 1);
            else if (taken >= UNTIL_THAW && thawed == NO_THREADS) thaw_threads(ALL_BUT_MAIN);
            else if (thawed == ALL_BUT_MAIN && look.awaits_lock && before.awaits_lock) thaw_threads(ALL_THREADS);
        }
    }
    snprintf(why, sizeof why, "after %u s", limit / 1000);
    return why;
}

void report_cut_short(const char *why) {
    char line[160];
    int n = snprintf(line, sizeof line, "shmem: PE %d: exit handlers were cut short %s; output may be lost\n", job.info.rank, why);
    struct pollfd errors = {.fd = STDERR_FILENO, .events = POLLOUT}; /* a full pipe must not keep the PE */
    if (poll(&errors, 1, BETWEEN_LOOKS) == 1 && !__atomic_exchange_n(job.info.cut_short, 1, __ATOMIC_RELAXED)) syscall(SYS_write, STDERR_FILENO, line, n);
}
