/* Symmetric globals. The executable's writable segments are copied into a
 * block of the heap, whose pages are then mapped in their place.
 *
 * Copies are made by the kernel: a sanitizer's memcpy, read or write would
 * object to the padding that it puts between globals. */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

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
static size_t page_size;

static void add_segment(struct segment *list, int *count, uintptr_t start, uintptr_t zero_from, uintptr_t end) {
    if (start >= end || *count == MAX_SEGMENTS) return;
    uintptr_t first_page = start & -page_size;
    list[(*count)++] = (struct segment){.start = start, .size = end - start, .zero_from = zero_from,
                                        .pages = (char *)first_page, .pages_size = (end - first_page + page_size - 1) & -page_size};
}

static int list_segments(struct dl_phdr_info *executable, size_t size, void *unused) {
    (void)size, (void)unused;
    const ElfW(Phdr) *headers = executable->dlpi_phdr, *end = headers + executable->dlpi_phnum;
    uintptr_t sealed_start = 0, sealed_end = 0; /* made read-only after relocation */
    for (const ElfW(Phdr) *h = headers; h < end; h++)
        if (h->p_type == PT_GNU_RELRO) sealed_start = executable->dlpi_addr + h->p_vaddr, sealed_end = sealed_start + h->p_memsz;
    for (const ElfW(Phdr) *h = headers; h < end; h++) {
        uintptr_t start = executable->dlpi_addr + h->p_vaddr, zero_from = start + h->p_filesz, stop = start + h->p_memsz;
        if (h->p_type != PT_LOAD) continue;
        if (!(h->p_flags & PF_W)) add_segment(constants, &constant_count, start, stop, stop);
        else add_segment(variables, &variable_count, sealed_start < stop && start < sealed_end ? sealed_end : start, zero_from, stop);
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
    uint64_t states[BATCH];
    size_t known = 0;
    for (size_t i = 0; i < s->pages_size / page_size; i++) {
        char *page = s->pages + i * page_size;
        if (i % BATCH == 0) {
            ssize_t n = pread(page_map, states, sizeof states, (off_t)((uintptr_t)page / page_size * sizeof *states));
            known = n > 0 ? (size_t)n / sizeof *states : 0;
        }
        bool untouched = (uintptr_t)page >= s->zero_from && i % BATCH < known && !(states[i % BATCH] & present_or_swapped);
        if (!untouched && !is_zero(page) && !transfer(SYS_pwrite64, page, page_size, s->file_offset + i * page_size)) return false;
    }
    return true;
}

void share_globals(call_t call) {
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    dl_iterate_phdr(list_segments, NULL);
    size_t total = 0;
    for (int i = 0; i < variable_count; i++) total += variables[i].pages_size;
    uint64_t ref = CORE(allocate_for_good(call, total, page_size)).ref;

    /* What a handler stored between the copy and the mapping would be lost. */
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    for (struct segment *s = variables; s < variables + variable_count; ref += s++->pages_size) {
        s->file_offset = file_offset_of(ref);
        s->window = window_at(ref + (s->start - (uintptr_t)s->pages), &s->size);
        s->window.start = s->start;
        if (!copy_out(s, page_map) ||
            mmap(s->pages, s->pages_size, READ_WRITE, MAP_SHARED | MAP_FIXED, job.info.heap_fd, (off_t)s->file_offset) == MAP_FAILED)
            fail(call, "cannot make %zu bytes of globals symmetric: %s", s->size, strerror(errno));
    }
    if (page_map >= 0) close(page_map);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

bool find_global(uintptr_t address, struct window *window) {
    for (const struct segment *s = variables; s < variables + variable_count; s++) {
        if (address - s->start < s->size) {
            *window = s->window;
            return true;
        }
    }
    return false;
}

size_t constant_bytes(uintptr_t address) {
    for (const struct segment *s = constants; s < constants + constant_count; s++)
        if (address - s->start < s->size) return s->size - (address - s->start);
    return 0;
}

/* A forked child gets the globals as they were at the fork. */

static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;

static bool shares_memory(void) { return job.phase == RUNNING || job.phase == FINALIZED; }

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
    pthread_mutex_lock(&forking);
    for (int i = 0; shares_memory() && i < variable_count; i++) variables[i].snapshot = take_snapshot(&variables[i]);
}

static void after_fork_in_parent(void) {
    for (int i = 0; shares_memory() && i < variable_count; i++)
        if (variables[i].snapshot) munmap(variables[i].snapshot, variables[i].pages_size);
    pthread_mutex_unlock(&forking);
}

static void after_fork_in_child(void) {
    static const struct call call = {.name = "fork", .name_length = 4};
    pthread_mutex_unlock(&forking);
    if (!shares_memory()) return;
    set_phase(FORKED);
    set_tracing(false);
    for (const struct segment *s = variables; s < variables + variable_count; s++)
        if (!s->snapshot || mremap(s->snapshot, s->pages_size, s->pages_size, MREMAP_MAYMOVE | MREMAP_FIXED, s->pages) == MAP_FAILED)
            fail(&call, "no memory for the child's copy of %zu bytes of globals", s->size);
    make_heap_private();
    close(job.info.heap_fd);
    for (size_t i = 0; i < sizeof job.info.private_fds / sizeof *job.info.private_fds; i++) close(job.info.private_fds[i]);
    for (int word = 0; (job.info.slots || job.info.foreign) && word < FORKED_DESCRIPTORS / 64; word++)
        for (uint64_t bits = job.info.fork_set[word]; bits; bits &= bits - 1) close(word * 64 + __builtin_ctzll(bits));
}

/* Registered before any of the program's, these run closest to the fork on both sides of it. */
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }
