#include "job/lifecycle.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/streams.h"
#include "check/checked_collectives.h"
#include "check/start.h"
#include "crossing/ending.h"
#include "crossing/entry.h"
#include "job/loader.h"
#include "memory/globals.h"
#include "memory/heap.h"
#include "teams/active_set.h"
#include "teams/team.h"
#include "threads/alone.h"

static pthread_mutex_t lifecycle = PTHREAD_MUTEX_INITIALIZER;
static int inits; /* calls of init that no finalize has matched */
static int thread_level;

/* The launcher reads a PE's output from a pipe, for which stdio would keep it
 * back, and lose it in a crash. */
__attribute__((constructor)) static void buffer_by_line(void) {
    if (getenv(LINK_VARIABLE)) setvbuf(stdout, NULL, _IOLBF, 0);
}

int init(call_t call, int requested, int *provided) {
    if (job.phase == FORKED) fail_not_running(call);
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE) fail(call, "%d is not a thread level", requested);
    pthread_mutex_lock(&lifecycle);
    if (inits == 0) {
        struct group world, shared;
        attach(call);
        if (job.phase == NOT_STARTED) ask_for_check(call);
        CORE(init(call, &world, &shared));
        if (job.phase == NOT_STARTED) {
            watch_for_exit(finalize);
            watch_for_last_thread();
            hold_closed_streams();
            share_globals(call);
            release_closed_streams();
            barrier(call, &world, KIND_INIT); /* peers may put to them as soon as init returns */
        }
        open_teams(call, &world, &shared);
        thread_level = requested;
        set_phase(RUNNING);
        start_check();
    }
    /* Every call is safe from any thread, so any level can be granted. */
    if (requested > thread_level) thread_level = requested;
    if (provided) *provided = thread_level;
    __atomic_store_n(&inits, inits + 1, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lifecycle);
    return 0;
}

void finalize(call_t call) {
    /* A handler that the program gave to atexit may come here when there is no job to leave. */
    if (job.phase == FORKED || in_core || job.ended) return;
    if (job.phase == NOT_STARTED) fail_not_running(call);
    pthread_mutex_lock(&lifecycle);
    if (inits > 1) {
        checked_barrier(call, group_of(call, SHMEM_TEAM_WORLD), KIND_BARRIER);
    } else if (inits == 1) {
        fflush(stdout); /* after this PE's last barrier, another may end the job */
        enter_last_barrier();
        CORE(finalize(call));
        leave_barrier();
        set_phase(FINALIZED);
        close_teams();
        forget_active_sets();
        forget_blocks();
    }
    __atomic_store_n(&inits, inits - (inits > 0), __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lifecycle);
}

void global_exit(call_t call, int status) {
    if (job.phase == FORKED) fail_not_running(call);
    if (job.ended) abandon_call();
    attach(call);
    farside_check_flush();
    end_job(status);
}

static void finalize_at_exit(int status, void *unused) {
    static const struct call call = {.name = "exit", .name_length = 4};
    (void)unused;
    /* A PE that fails must not wait for the others. */
    if (status == 0) finalize(&call);
}

void start_once(call_t call) {
    if (__atomic_load_n(&inits, __ATOMIC_ACQUIRE) > 0) return;
    init(call, SHMEM_THREAD_MULTIPLE, NULL);
    on_exit(finalize_at_exit, NULL);
}

/* Programs often print their number after finalizing, which does no harm. */
void query_initialized(call_t call, int *initialized) {
    require_pointer(call, initialized, "initialized");
    *initialized = job.phase != FORKED && __atomic_load_n(&inits, __ATOMIC_ACQUIRE) > 0;
}

void query_thread(call_t call, int *provided) {
    require_running(call);
    require_pointer(call, provided, "provided");
    *provided = thread_level;
}

void get_version(call_t call, int *major, int *minor) {
    require_pointer(call, major, "major");
    require_pointer(call, minor, "minor");
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

void get_name(call_t call, char *name) {
    require_pointer(call, name, "name");
    strcpy(name, SHMEM_VENDOR_STRING);
}
