/* The globals move as the library is loaded, when most programs have no other thread to disturb.
 * The job has no heap yet, so they get a file of their own.
 *
 * Nothing here calls memcpy or write: a sanitizer's would object to the padding that it puts between globals. */
#include "memory/move.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/kernel.h"
#include "threads/hold.h"

struct globals_file globals_file;
static size_t start_in_file;
static bool is_copy_on_write; /* the file is mapped privately, and holds the globals as they were at a fork */

static pthread_mutex_t mapping = PTHREAD_MUTEX_INITIALIZER;
static sigset_t unlocked_mask;

/* A handler's writes would be lost, or in a new child go to the parent. */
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

static struct globals_file describe(int fd) {
    struct stat status = {0};
    KERNEL(fstat, fd, &status);
    return (struct globals_file){variables_size, status.st_dev, status.st_ino, fd};
}

/* The program may have closed the descriptor, and opened a file of its own under that number. */
static bool file_is_open(void) {
    struct globals_file now = describe(globals_file.fd);
    return globals_file.size > 0 && now.device == globals_file.device && now.inode == globals_file.inode;
}

void leave_globals_file(void) {
    if (file_is_open()) KERNEL(close, globals_file.fd);
    globals_file = (struct globals_file){0};
    is_copy_on_write = false;
}

bool globals_are_shared(void) { return globals_file.size > 0 && !is_copy_on_write; }

/* Each new mapping shows the same bytes as the old one, so no thread need be held. */
void unshare_globals(void) {
    if (!globals_are_shared() || !file_is_open()) return;
    for (const struct segment *s = variables; s < variables + variable_count; s++) {
        if (KERNEL(mmap, s->pages, s->pages_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, globals_file.fd, s->offset) < 0) return;
        is_copy_on_write = true;
    }
}

/* Where a segment is copied to: memory, or else a file. */
struct destination {
    volatile uint64_t *memory;
    int fd;
    size_t start;
};

static int copy_range(const struct segment *s, size_t from, size_t end, struct destination to) {
    if (to.memory) {
        for (size_t i = from / sizeof *to.memory; i < end / sizeof *to.memory; i++) to.memory[i] = ((const uint64_t *)s->pages)[i];
        return 0;
    }
    for (long n; from < end; from += (size_t)n) {
        n = KERNEL(pwrite64, to.fd, s->pages + from, end - from, to.start + from);
        if (n < 0) return (int)-n;
    }
    return 0;
}

/* To read a hole through the mapping would commit it. */
static int copy_all_but_holes(const struct segment *s, struct destination to) {
    long start = (long)(start_in_file + s->offset), end = start + (long)s->pages_size;
    int error = 0;
    for (long data, hole = start; !error && (data = KERNEL(lseek, globals_file.fd, hole, SEEK_DATA)) >= 0 && data < end;) {
        hole = KERNEL(lseek, globals_file.fd, data, SEEK_HOLE);
        if (hole < 0 || hole > end) hole = end;
        error = copy_range(s, (size_t)(data - start), (size_t)(hole - start), to);
    }
    return error;
}

static bool is_zero(const char *page) {
    for (const volatile uint64_t *word = (const uint64_t *)page; (const char *)word < page + page_size; word++)
        if (*word) return false;
    return true;
}

static bool has_swap(void) {
    struct sysinfo host = {.totalswap = 1};
    KERNEL(sysinfo, &host);
    return host.totalswap > 0;
}

/* The page map tells which pages of the bss this process never touched. To look at a gigabyte of them would take long, and in a file commit them.
 * Others may have touched those of a file. It has them in memory, unless there is swap. */
static int copy_all_but_zeros(const struct segment *s, struct destination to, bool of_file) {
    enum { BATCH = 512 };
    const uint64_t present_or_swapped = 3ull << 62;
    long page_map = of_file && has_swap() ? -1 : KERNEL(openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    uint64_t states[BATCH] = {0};
    unsigned char in_file[BATCH] = {0};
    size_t known = 0;
    int error = 0;
    for (size_t i = 0; !error && i < s->pages_size / page_size; i++) {
        char *page = s->pages + i * page_size;
        if (page_map >= 0 && i % BATCH == 0) {
            long n = KERNEL(pread64, page_map, states, sizeof states, (uintptr_t)page / page_size * sizeof *states);
            size_t left = s->pages_size - i * page_size;
            if (of_file && KERNEL(mincore, page, left < BATCH * page_size ? left : BATCH * page_size, in_file) != 0) n = 0;
            known = n > 0 ? (size_t)n / sizeof *states : 0;
        }
        bool untouched = (uintptr_t)page >= s->zero_from && i % BATCH < known && !(states[i % BATCH] & present_or_swapped) && !(in_file[i % BATCH] & 1);
        if (!untouched && !is_zero(page)) error = copy_range(s, i * page_size, (i + 1) * page_size, to);
    }
    if (page_map >= 0) KERNEL(close, page_map);
    return error;
}

static int copy_data(const struct segment *s, struct destination to) {
    bool is_in_file = s->offset < variables_size && globals_file.size > 0;
    if (!is_in_file || !file_is_open()) return copy_all_but_zeros(s, to, is_in_file);
    int error = copy_all_but_holes(s, to);
    return error || !is_copy_on_write ? error : copy_all_but_zeros(s, to, false);
}

void copy_segment(const struct segment *s, void *to) { copy_data(s, (struct destination){.memory = to}); }

int write_segments(const struct segment *list, int count, int fd, size_t start) {
    int error = 0;
    for (const struct segment *s = list; !error && s < list + count; s++) error = copy_data(s, (struct destination){.fd = fd, .start = start + s->offset});
    return error;
}

/* What move_globals asks for, and how that went. */
static struct {
    int fd, error;
    size_t start;
} move;

/* What another thread wrote to a page between its copy and the mapping would be lost. */
static int copy_and_map(void) {
    int error = write_segments(variables, variable_count, move.fd, move.start);
    if (error) return error;
    leave_globals_file();
    globals_file = describe(move.fd);
    start_in_file = move.start;
    for (const struct segment *s = variables; s < variables + variable_count; s++) {
        long mapped = KERNEL(mmap, s->pages, s->pages_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, move.fd, move.start + s->offset);
        if (mapped < 0) return (int)-mapped;
    }
    return 0;
}

static void *move_among_threads(void *unused) {
    move.error = with_threads_held(copy_and_map);
    return unused;
}

int move_globals(int fd, size_t start) {
    move.fd = fd;
    move.start = start;
    if (!find_global((uintptr_t)__builtin_frame_address(0))) return with_threads_held(copy_and_map);
    /* This thread's stack is a global, so it must be held like the others. */
    pthread_t helper;
    int error = pthread_create(&helper, NULL, move_among_threads, NULL);
    if (error) return error;
    pthread_join(helper, NULL);
    return move.error;
}

/* A failure is not reported, as the program may never call shmem_init. That call tries again. */
static void try_moving_to_own_file(void) {
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || variables_size > file_size.rlim_cur) return; /* it would raise SIGXFSZ */
    long made = KERNEL(memfd_create, "farside-globals", MFD_CLOEXEC);
    if (made < 0) return;
    int fd = (int)KERNEL(fcntl, made, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); /* a closed stream stays closed */
    KERNEL(close, made);
    if (fd >= 0 && (KERNEL(ftruncate, fd, variables_size) != 0 || move_globals(fd, 0) != 0)) KERNEL(close, fd);
}

__attribute__((constructor)) static void move_early(void) {
    find_segments();
    lock_mapping();
    try_moving_to_own_file();
    unlock_mapping();
}
