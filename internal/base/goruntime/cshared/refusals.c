/* Go's runtime answers a refused mapping or thread with a dump of its state. This
 * says what the user can do instead. The linker sends the runtime's calls of mmap here. */
#include "refusals.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "valgrind.h"

bool runtime_explains_shortage;

static void flush_output(void) {
    if (ftrylockfile(stdout) != 0) return;
    fflush(stdout);
    funlockfile(stdout);
}

/* The launcher knows these lines, and prints one for the whole job. */
__attribute__((noreturn)) static void stop(const char *line) {
    static bool stopping;
    while (__atomic_exchange_n(&stopping, true, __ATOMIC_RELAXED)) pause();
    fputs(line, stderr);
    fflush(stderr);
    flush_output();
    _exit(1);
}

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static void stop_if_memory_is_limited(void) {
    if (is_limited(RLIMIT_AS)) stop("shmem: out of address space; raise ulimit -v\n");
    if (is_limited(RLIMIT_DATA)) stop("shmem: out of memory; raise ulimit -d\n");
}

void *__real_mmap(void *, size_t, int, int, int, off_t);

__attribute__((visibility("hidden"))) void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    void *mapped = __real_mmap(address, size, protection, flags, fd, offset);
    bool is_outside_heap = !address && protection & PROT_WRITE;
    if (mapped == MAP_FAILED && errno == ENOMEM) {
        /* The collector may fault if it is refused such memory, and that signal is not the runtime's to handle. */
        if (is_outside_heap || !__atomic_load_n(&runtime_explains_shortage, __ATOMIC_RELAXED)) stop_if_memory_is_limited();
        flush_output();
        errno = ENOMEM;
    }
    /* Under memcheck, each goroutine's stack is such a mapping. */
    if (mapped != MAP_FAILED && is_outside_heap) tell_valgrind_of_stack(mapped, size);
    return mapped;
}

void stop_for_want_of_a_thread(const pthread_attr_t *attributes) {
    size_t size = 0;
    pthread_attr_getstacksize(attributes, &size);
    void *stack = __real_mmap(NULL, size + (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED) stop_if_memory_is_limited(); /* its stack may be what was refused */
    stop("shmem: cannot start a thread; raise ulimit -u\n");
}
