/* A forked child gets the globals as they were at the fork, and no part in the job. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/blocking.h"
#include "base/failure.h"
#include "memory/globals.h"
#include "memory/heap.h"
#include "memory/move.h"

static void before_fork(void) {
    lock_mapping();
    if (!globals_are_offered) unshare_globals();
    for (struct segment *s = variables; globals_are_shared() && s < variables + variable_count; s++) {
        s->snapshot = mmap(NULL, s->pages_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (s->snapshot != MAP_FAILED) copy_segment(s, s->snapshot);
    }
}

static void after_fork_in_parent(void) {
    for (const struct segment *s = variables; globals_are_shared() && s < variables + variable_count; s++)
        if (s->snapshot != MAP_FAILED) munmap(s->snapshot, s->pages_size);
    unlock_mapping();
}

static void adopt_snapshots(void) {
    static const struct call call = {.name = "fork", .name_length = 4};
    for (const struct segment *s = variables; s < variables + variable_count; s++) {
        /* UCX 1.13 may have patched the C library's mremap, and drops the last argument. */
        if (s->snapshot != MAP_FAILED && syscall(SYS_mremap, s->snapshot, s->pages_size, s->pages_size, MREMAP_MAYMOVE | MREMAP_FIXED, s->pages) != -1) continue;
        set_phase(FORKED); /* or the failure would be the job's */
        fail(&call, "no memory for the child's copy of %zu bytes of globals", s->size);
    }
}

static void part_from_job(void) {
    set_phase(FORKED);
    stop_recording(TRACED | PROFILED);
    current_tally = NULL;
    make_heap_private();
    close(job.info.heap_fd);
    for (size_t i = 0; i < sizeof job.info.private_fds / sizeof *job.info.private_fds; i++) close(job.info.private_fds[i]);
    for (int word = 0; (job.info.local_ranks || job.info.foreign) && word < FORKED_DESCRIPTORS / 64; word++)
        for (uint64_t bits = job.info.fork_set[word]; bits; bits &= bits - 1) close(word * 64 + __builtin_ctzll(bits));
}

static void after_fork_in_child(void) {
    if (globals_are_shared()) {
        adopt_snapshots();
        if (globals_are_symmetric) part_from_job();
        leave_globals_file();
    }
    unlock_mapping();
}

/* These run closer to the fork, on both sides of it, than any that are registered later. */
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }
