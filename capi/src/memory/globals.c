/* Symmetric globals. The executable's writable segments are copied into a
 * block of the heap, whose pages are then mapped in their place. No other thread
 * may run meanwhile, as what it wrote to a page after the copy would be lost.
 * That goes for the core's threads too, which may call a malloc that the executable defines.
 *
 * Copies are made by the kernel: a sanitizer's memcpy, read or write would
 * object to the padding that it puts between globals. */
#include "memory/globals.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/kernel.h"
#include "gateway/ending.h"
#include "gateway/entry.h"
#include "memory/heap.h"
#include "memory/segments.h"
#include "threads/hold.h"

enum { READ_WRITE = PROT_READ | PROT_WRITE };

static pthread_mutex_t mapping = PTHREAD_MUTEX_INITIALIZER;
static sigset_t unlocked_mask;
bool remapped;
static int remap_error;

/* Signals are blocked too. A handler's writes would be lost, or in a new child go to the parent. */
void lock_mapping(void) {
    sigset_t all, mask;
    struct sigaction on_child;
    sigfillset(&all);
    /* Linux drops an ignored signal only if it is not blocked. Otherwise a child's quick exit interrupts another thread's call. */
    if (sigaction(SIGCHLD, NULL, &on_child) == 0 && on_child.sa_handler == SIG_DFL) sigdelset(&all, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pthread_mutex_lock(&mapping);
    unlocked_mask = mask;
}

void unlock_mapping(void) {
    sigset_t mask = unlocked_mask;
    pthread_mutex_unlock(&mapping);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

bool move_file_bytes(long system_call, char *memory, size_t bytes, size_t file_offset) {
    while (bytes > 0) {
        long n = syscall(system_call, job.info.heap_fd, memory, bytes, file_offset);
        if (n < 0 && errno == EINTR) continue;
        if (n <= 0) return false;
        memory += n, file_offset += (size_t)n, bytes -= (size_t)n;
    }
    return true;
}

static bool is_zero(const char *page) {
    for (const volatile uint64_t *word = (const uint64_t *)page; (const char *)word < page + page_size; word++)
        if (*word) return false;
    return true;
}

/* Copies the pages that are not zero. The page map tells which pages of the
 * bss were never touched, as looking at a gigabyte of them would take long. */
static bool copy_out(const struct segment *s, int page_map) {
    enum { BATCH = 512 };
    const uint64_t present_or_swapped = 3ull << 62;
    uint64_t states[BATCH] = {0};
    size_t known = 0;
    for (size_t i = 0; i < s->pages_size / page_size; i++) {
        char *page = s->pages + i * page_size;
        if (i % BATCH == 0) {
            long n = KERNEL(pread64, page_map, states, sizeof states, (uintptr_t)page / page_size * sizeof *states);
            known = n > 0 ? (size_t)n / sizeof *states : 0;
        }
        bool untouched = (uintptr_t)page >= s->zero_from && i % BATCH < known && !(states[i % BATCH] & present_or_swapped);
        if (!untouched && !is_zero(page) && !move_file_bytes(SYS_pwrite64, page, page_size, s->file_offset + i * page_size)) return false;
    }
    return true;
}

static void remap(void) {
    int page_map = (int)KERNEL(openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    for (const struct segment *s = relocated; s < relocated + relocated_count && !remap_error; s++)
        if (!copy_out(s, page_map)) remap_error = errno;
    for (const struct segment *s = variables; s < variables + variable_count && !remap_error; s++)
        if (!copy_out(s, page_map) || syscall(SYS_mmap, s->pages, s->pages_size, READ_WRITE, MAP_SHARED | MAP_FIXED, job.info.heap_fd, s->file_offset) == -1)
            remap_error = errno;
    if (page_map >= 0) KERNEL(close, page_map);
}

static void *remap_among_threads(void *call) {
    if (!with_threads_held(call, remap)) abandon_call();
    return NULL;
}

static void remap_safely(call_t call) {
    if (find_global((uintptr_t)__builtin_frame_address(0))) {
        /* This thread's stack is a global, so it must be held like the others. */
        pthread_t helper;
        if (!(remap_error = pthread_create(&helper, NULL, remap_among_threads, (void *)(uintptr_t)call))) pthread_join(helper, NULL);
    } else {
        remap_among_threads((void *)(uintptr_t)call);
    }
}

static size_t total_size(const struct segment *list, int count) {
    size_t total = 0;
    for (int i = 0; i < count; i++) total += list[i].pages_size;
    return total;
}

/* Gives the segments their places in the block from ref on, and returns where they end. */
static uint64_t lay_out_segments(struct segment *list, int count, uint64_t ref) {
    for (struct segment *s = list; s < list + count; ref += s++->pages_size) {
        s->file_offset = file_offset_of(ref);
        s->window = window_of_globals(s->start, s->size, ref + (s->start - (uintptr_t)s->pages));
    }
    return ref;
}

void share_globals(call_t call) {
    struct executable executable = find_segments();
    size_t total = total_size(variables, variable_count) + total_size(relocated, relocated_count);
    struct globals block = CORE(allocate_globals(call, executable, total, page_size));
    same_executable = block.same_executable;
    lay_out_segments(relocated, relocated_count, lay_out_segments(variables, variable_count, block.ref));

    lock_mapping();
    remap_safely(call);
    remapped = true;
    unlock_mapping();
    if (remap_error) fail(call, "cannot make %zu bytes of globals symmetric: %s", total, strerror(remap_error));
}
