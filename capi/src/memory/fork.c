/* A forked child gets the globals as they were at the fork, and no part in the job. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/failure.h"
#include "memory/globals.h"
#include "memory/heap.h"
#include "memory/segments.h"

static bool shares_memory(void) { return remapped && job.phase != FORKED; }

/* Returns a private copy, or NULL. Only data is read: reading a hole would commit it. */
static void *take_snapshot(const struct segment *s) {
    char *copy = mmap(NULL, s->pages_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED) return NULL;
    off_t start = (off_t)s->file_offset, end = start + (off_t)s->pages_size;
    for (off_t data, hole = start; hole < end && (data = lseek(job.info.heap_fd, hole, SEEK_DATA)) >= 0 && data < end;) {
        hole = lseek(job.info.heap_fd, data, SEEK_HOLE);
        if (hole < 0 || hole > end) hole = end;
        if (!move_file_bytes(SYS_pread64, copy + (data - start), (size_t)(hole - data), (size_t)data)) {
            munmap(copy, s->pages_size);
            return NULL;
        }
    }
    return copy;
}

static void before_fork(void) {
    lock_mapping();
    for (int i = 0; shares_memory() && i < variable_count; i++) variables[i].snapshot = take_snapshot(&variables[i]);
}

static void after_fork_in_parent(void) {
    for (int i = 0; shares_memory() && i < variable_count; i++)
        if (variables[i].snapshot) munmap(variables[i].snapshot, variables[i].pages_size);
    unlock_mapping();
}

static void part_from_parent(void) {
    static const struct call call = {.name = "fork", .name_length = 4};
    set_phase(FORKED);
    set_tracing(false);
    for (const struct segment *s = variables; s < variables + variable_count; s++)
        if (!s->snapshot || mremap(s->snapshot, s->pages_size, s->pages_size, MREMAP_MAYMOVE | MREMAP_FIXED, s->pages) == MAP_FAILED)
            fail(&call, "no memory for the child's copy of %zu bytes of globals", s->size);
    make_heap_private();
    close(job.info.heap_fd);
    for (size_t i = 0; i < sizeof job.info.private_fds / sizeof *job.info.private_fds; i++) close(job.info.private_fds[i]);
    for (int word = 0; (job.info.local_ranks || job.info.foreign) && word < FORKED_DESCRIPTORS / 64; word++)
        for (uint64_t bits = job.info.fork_set[word]; bits; bits &= bits - 1) close(word * 64 + __builtin_ctzll(bits));
}

static void after_fork_in_child(void) {
    if (shares_memory()) part_from_parent();
    unlock_mapping();
}

/* Registered before any of the program's, these run closest to the fork on both sides of it. */
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }
