/* Symmetric globals. The executable's writable segments are copied into a
 * block of the heap, whose pages are then mapped in their place. No other thread
 * may run meanwhile, as what it wrote to a page after the copy would be lost.
 *
 * Copies are made by the kernel: a sanitizer's memcpy, read or write would
 * object to the padding that it puts between globals. */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hold.h"
#include "kernel.h"
#include "memory.h"
#include "observe.h"

enum { MAX_SEGMENTS = 16, READ_WRITE = PROT_READ | PROT_WRITE };

static struct segment {
    uintptr_t start;
    size_t size;
    uintptr_t zero_from; /* the rest is bss */
    char *pages;         /* the whole pages that hold it */
    size_t pages_size, file_offset;
    struct window window;
    void *snapshot; /* while a fork is under way */
} variables[MAX_SEGMENTS], constants[MAX_SEGMENTS];
static int variable_count, constant_count;
/* Constants that hold addresses, which the loader fills in and then makes
 * read-only. They differ between PEs, so peers read a copy in the block. */
static struct segment relocated[MAX_SEGMENTS];
static int relocated_count;

static size_t page_size;
static struct executable executable;
const bool *same_executable;

/* Keeps forks apart from each other, and from the change of mapping. */
static pthread_mutex_t mapping = PTHREAD_MUTEX_INITIALIZER;
static sigset_t unlocked_mask;
static bool remapped;
static int remap_error;

/* Signals are blocked too. A handler's writes would be lost, or in a new child go to the parent. */
static void lock_mapping(void) {
    sigset_t all, mask;
    struct sigaction on_child;
    sigfillset(&all);
    /* Linux drops an ignored signal only if it is not blocked. Otherwise a child's quick exit interrupts another thread's call. */
    if (sigaction(SIGCHLD, NULL, &on_child) == 0 && on_child.sa_handler == SIG_DFL) sigdelset(&all, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pthread_mutex_lock(&mapping);
    unlocked_mask = mask;
}

static void unlock_mapping(void) {
    sigset_t mask = unlocked_mask;
    pthread_mutex_unlock(&mapping);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void add_segment(struct segment *list, int *count, uintptr_t start, uintptr_t zero_from, uintptr_t end) {
    if (start >= end || *count == MAX_SEGMENTS) return;
    uintptr_t first_page = start & -page_size;
    list[(*count)++] = (struct segment){.start = start, .size = end - start, .zero_from = zero_from,
                                        .pages = (char *)first_page, .pages_size = (end - first_page + page_size - 1) & -page_size};
}

static int list_segments(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    executable = (struct executable){object->dlpi_addr, object->dlpi_phdr, object->dlpi_phnum};
    const ElfW(Phdr) *headers = object->dlpi_phdr, *end = headers + object->dlpi_phnum;
    uintptr_t sealed_start = 0, sealed_end = 0; /* made read-only after relocation */
    for (const ElfW(Phdr) *h = headers; h < end; h++)
        if (h->p_type == PT_GNU_RELRO) sealed_start = object->dlpi_addr + h->p_vaddr, sealed_end = sealed_start + h->p_memsz;
    for (const ElfW(Phdr) *h = headers; h < end; h++) {
        uintptr_t start = object->dlpi_addr + h->p_vaddr, zero_from = start + h->p_filesz, stop = start + h->p_memsz;
        if (h->p_type != PT_LOAD) continue;
        if (!(h->p_flags & PF_W)) {
            add_segment(constants, &constant_count, start, stop, stop);
        } else if (sealed_start < stop && start < sealed_end) {
            add_segment(relocated, &relocated_count, start, zero_from, sealed_end < stop ? sealed_end : stop);
            add_segment(variables, &variable_count, sealed_end, zero_from, stop);
        } else {
            add_segment(variables, &variable_count, start, zero_from, stop);
        }
    }
    return 1; /* the executable comes first, and the rest are libraries */
}

/* Moves all the bytes with SYS_pread64 or SYS_pwrite64. */
static bool transfer(long system_call, char *memory, size_t bytes, size_t file_offset) {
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
        if (!untouched && !is_zero(page) && !transfer(SYS_pwrite64, page, page_size, s->file_offset + i * page_size)) return false;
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
    with_threads_held(call, remap);
    return NULL;
}

static const struct segment *segment_of(const struct segment *list, int count, uintptr_t address) {
    for (const struct segment *s = list; s < list + count; s++)
        if (address - s->start < s->size) return s;
    return NULL;
}

static void remap_safely(call_t call, bool had_threads) {
    if (segment_of(variables, variable_count, (uintptr_t)__builtin_frame_address(0))) {
        /* This thread's stack is a global, so it must be held like the others. */
        pthread_t helper;
        if (!(remap_error = pthread_create(&helper, NULL, remap_among_threads, (void *)(uintptr_t)call))) pthread_join(helper, NULL);
    } else if (had_threads || constant_bytes((uintptr_t)malloc)) {
        /* The core's own threads write to globals only through a malloc that the executable defines. */
        with_threads_held(call, remap);
    } else {
        remap();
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
        s->window = window_at(ref + (s->start - (uintptr_t)s->pages), &s->size);
        s->window.start = s->start;
    }
    return ref;
}

/* The GNU C library has this from 2.32. */
extern char __libc_single_threaded __attribute__((weak));

bool has_had_threads(void) { return !&__libc_single_threaded || !__libc_single_threaded; }

void share_globals(call_t call, bool had_threads) {
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    dl_iterate_phdr(list_segments, NULL);
    size_t total = total_size(variables, variable_count) + total_size(relocated, relocated_count);
    struct globals block = CORE(allocate_globals(call, executable, total, page_size));
    same_executable = block.same_executable;
    lay_out_segments(relocated, relocated_count, lay_out_segments(variables, variable_count, block.ref));

    lock_mapping();
    remap_safely(call, had_threads);
    remapped = true;
    unlock_mapping();
    if (remap_error) fail(call, "cannot make %zu bytes of globals symmetric: %s", total, strerror(remap_error));
}

static bool find_window(const struct segment *list, int count, uintptr_t address, struct window *window) {
    const struct segment *s = segment_of(list, count, address);
    if (s) *window = s->window;
    return s;
}

bool find_global(uintptr_t address, struct window *window) { return find_window(variables, variable_count, address, window); }

bool find_relocated(uintptr_t address, struct window *window) { return find_window(relocated, relocated_count, address, window); }

size_t constant_bytes(uintptr_t address) {
    const struct segment *s = segment_of(constants, constant_count, address);
    return s ? s->size - (address - s->start) : 0;
}

/* A forked child gets the globals as they were at the fork. */

static bool shares_memory(void) { return remapped && job.phase != FORKED; }

/* Returns a private copy, or NULL. Only data is read: reading a hole would commit it. */
static void *take_snapshot(const struct segment *s) {
    char *copy = mmap(NULL, s->pages_size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED) return NULL;
    off_t start = (off_t)s->file_offset, end = start + (off_t)s->pages_size;
    for (off_t data, hole = start; hole < end && (data = lseek(job.info.heap_fd, hole, SEEK_DATA)) >= 0 && data < end;) {
        hole = lseek(job.info.heap_fd, data, SEEK_HOLE);
        if (hole < 0 || hole > end) hole = end;
        if (!transfer(SYS_pread64, copy + (data - start), (size_t)(hole - data), (size_t)data)) {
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
