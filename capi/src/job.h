/* The state of this PE, and the way into the core. */
#ifndef FARSIDE_JOB_H
#define FARSIDE_JOB_H

#include <shmem.h>

#include "bridge.h"

#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define INLINE static inline __attribute__((always_inline))
/* The general model calls a function at each use. This one needs the library's
 * thread-local data to stay small, as dlopen has little room for it. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

#pragma GCC visibility push(hidden)

enum phase { NOT_STARTED, RUNNING, FINALIZED, FORKED };

extern struct job {
    /* So many PEs from info.first_near can be loaded and stored. This and
     * all_direct are zero unless the job is running, so the fast paths need no other test. */
    unsigned direct_pes;
    bool all_direct;
    bool ended; /* before its time, and this process is on its way out */
    enum phase phase;
    struct job_info info;
} job;

/* Ends the job with a line that names this PE, the call and the cause. */
__attribute__((noreturn, cold, format(printf, 2, 3))) void fail(call_t, const char *format, ...);
__attribute__((noreturn, cold)) void fail_not_running(call_t);

INLINE void require_running(call_t call) {
    if (UNLIKELY(job.phase != RUNNING)) fail_not_running(call);
}

INLINE void require_pe(call_t call, int pe) {
    if (UNLIKELY((unsigned)pe >= (unsigned)job.info.size)) fail(call, "PE %d is outside a job of %d PEs", pe, job.info.size);
}

/* Returns a PE's number among those of this host, or -1. */
INLINE int local_rank_of(int pe) { return job.info.local_ranks ? job.info.local_ranks[pe] : pe; }

INLINE void set_phase(enum phase phase) {
    job.phase = phase;
    job.direct_pes = phase == RUNNING && job.info.near_direct ? job.info.near_in_a_row : 0;
    job.all_direct = phase == RUNNING && job.info.all_direct;
}

/* Returns the bytes in count of the call's elements. */
INLINE size_t bytes_of(call_t call, size_t count) {
    size_t bytes;
    if (UNLIKELY(__builtin_mul_overflow(count, call->size, &bytes)))
        fail(call, "%zu elements of %u bytes overflow", count, call->size);
    return bytes;
}

INLINE void require_pointer(call_t call, const void *pointer, const char *name) {
    if (UNLIKELY(!pointer)) fail(call, "%s is NULL", name);
}

/* CORE(name(arguments)) calls the core, which attach has loaded. */
#define CORE(invocation)                                                                          \
    ({                                                                                            \
        __attribute__((cleanup(leave_core))) char entered = enter_core();                         \
        core->invocation;                                                                         \
    })

extern const struct core *core;
extern THREAD_LOCAL bool in_core;
/* A thread whose goroutine could not be given room for handlers has signals blocked in the core, except while it sleeps. */
extern THREAD_LOCAL bool defers_signals;
void defer_signals(void);
void admit_signals(void);
bool is_main_thread(void);
void prepare_thread(void);
char enter_core(void);
INLINE void leave_core(char *entered) {
    (void)entered;
    in_core = false;
    if (UNLIKELY(defers_signals)) admit_signals();
}

/* Loads the core and joins the job, unless that has been done. */
void attach(call_t);

/* The hooks that the core calls. */
void sleep_in_view(uint32_t *word, uint32_t seen, uint32_t channels, int64_t nanoseconds);
bool thread_is_alone(void);

/* Has the process exit when the program's last thread ends, although the core's run on. */
void watch_for_last_thread(void);

void sleep_on(uint32_t *word, uint32_t seen);
void wake(uint32_t *word, uint32_t channels);
void ring_armed(uint32_t *doorbell);

/* Wakes whoever sleeps on a doorbell. A full fence must come between the update
 * that they wait for and this call. */
INLINE void ring(uint32_t *doorbell) {
    if (UNLIKELY(__atomic_load_n(doorbell, __ATOMIC_SEQ_CST) & 1)) ring_armed(doorbell);
}

INLINE void full_fence(void) {
#ifdef __x86_64__
    /* Cheaper than MFENCE, and below the red zone so that it delays no spill. */
    __asm__ volatile("lock orl $0, -132(%%rsp)" ::: "memory", "cc");
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* The calls that start and end a job. */
int init(call_t, int requested, int *provided);
void start_once(call_t);
void finalize(call_t);
__attribute__((noreturn)) void global_exit(call_t, int status);
int own_number(call_t, const int *number);
int pe_accessible(call_t, int pe);
void query_initialized(call_t, int *initialized);
void query_thread(call_t, int *provided);
void get_version(call_t, int *major, int *minor);
void get_name(call_t, char *name);

#pragma GCC visibility pop

#endif
