/* Each thread is sent a signal, whose handler waits to be released. */
#include "threads/hold.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "threads/stop.h"
#include "threads/threads.h"

/* In nanoseconds. */
static const int64_t between_passes = 200000;
static const int64_t longest_silence = 10000000000;

static enum __attribute__((packed)) stage { UNSIGNALLED, SIGNALLED, HELD } *stages; /* by thread id */
static uint32_t releases;

static void on_signal(int signal, siginfo_t *info, void *context) {
    if (passes_to_library(signal, info, context)) return;
    uint32_t next_release = __atomic_load_n(&releases, __ATOMIC_RELAXED) + 1;
    /* The stack may be a global, so nothing is written to it from here until the release. */
    __atomic_store_n(&stages[KERNEL(gettid)], HELD, __ATOMIC_RELEASE); /* publishes the thread's writes; pairs with the load in visit */
    stay_stopped(&releases, next_release);
}

/* A main thread that has exited stays listed, and so do io_uring's workers in the kernel. */
static bool runs_no_user_code(int id) {
    const long io_worker = 0x10;
    struct thread_status status;
    return read_status(id, &status) && (status.state == 'Z' || status.flags & io_worker);
}

/* What one pass over the threads found. */
struct pass {
    int still;
    int awaited; /* one of the rest, or zero */
};

static bool visit(int id, void *argument) {
    struct pass *pass = argument;
    enum stage stage = __atomic_load_n(&stages[id], __ATOMIC_ACQUIRE);
    if (stage == HELD || runs_no_user_code(id)) {
        pass->still++;
        return true;
    }
    pass->awaited = id;
    if (stage == UNSIGNALLED && signal_thread(id)) /* its handler may have run already */
        __atomic_compare_exchange_n(&stages[id], &stage, SIGNALLED, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return true;
}

static void explain_wait(int awaited) {
    char line[200]; /* snprintf takes no lock */
    int n = snprintf(line, sizeof line, "shmem: still waiting for thread %d to pause while the globals move; it may have blocked signal 33\n", awaited);
    KERNEL(write, 2, line, n);
}

/* A listing can miss a thread while others come and go, so they are counted too. */
static int hold_others(int list) {
    int self = (int)KERNEL(gettid);
    int64_t explain_at = read_clock(CLOCK_MONOTONIC) + longest_silence;
    struct thread_status own;
    if (!read_status(self, &own)) return ENOENT; /* /proc is another namespace's */
    stages[self] = HELD;
    for (;;) {
        struct pass pass = {0};
        each_thread(list, visit, &pass);
        if (!pass.awaited && read_status(self, &own) && own.threads == pass.still) return 0;
        if (pass.awaited && read_clock(CLOCK_MONOTONIC) > explain_at) {
            explain_wait(pass.awaited);
            explain_at = INT64_MAX;
        }
        KERNEL(nanosleep, &(struct timespec){.tv_nsec = between_passes});
    }
}

static int hold_and_run(int list, int (*work)(void)) {
    if (!borrow_signal(on_signal)) return ECANCELED;
    int error = hold_others(list);
    if (!error) error = work();
    return_signal();
    let_go(&releases, releases + 1);
    return error;
}

/* Since glibc 2.32. Unlike /proc, it does not count an emulator's threads. */
extern char __libc_single_threaded __attribute__((weak));

int with_threads_held(int (*work)(void)) {
    if (&__libc_single_threaded && __libc_single_threaded) return work();
    int list = open_thread_list();
    if (list < 0) return -list;
    stages = mmap(NULL, MOST_THREAD_IDS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int error = stages == MAP_FAILED ? ENOMEM : hold_and_run(list, work);
    if (stages != MAP_FAILED) munmap(stages, MOST_THREAD_IDS);
    KERNEL(close, list);
    return error;
}
