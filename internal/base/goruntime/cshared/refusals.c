/* Go's runtime answers a refused mapping or thread with a dump of its state. This
 * says what the user can do instead. The linker sends the runtime's calls of mmap here. */
#include "refusals.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "valgrind.h"

/* The launcher knows these lines, and prints one for the whole job. */
__attribute__((noreturn)) static void stop(const char *line) {
    static bool stopping;
    while (__atomic_exchange_n(&stopping, true, __ATOMIC_RELAXED)) pause();
    fputs(line, stderr);
    fflush(stderr);
    if (ftrylockfile(stdout) == 0) fflush(stdout);
    _exit(1);
}

void *__real_mmap(void *, size_t, int, int, int, off_t);

__attribute__((visibility("hidden"))) void *__wrap_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    void *mapped = __real_mmap(address, size, protection, flags, fd, offset);
    struct rlimit space;
    if (mapped == MAP_FAILED && errno == ENOMEM && getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
        stop("shmem: out of address space; raise ulimit -v\n");
    /* Under memcheck, each goroutine's stack is such a mapping. */
    if (mapped != MAP_FAILED && !address && protection & PROT_WRITE) tell_valgrind_of_stack(mapped, size);
    return mapped;
}

void stop_for_want_of_a_thread(const pthread_attr_t *attributes) {
    size_t size = 0;
    pthread_attr_getstacksize(attributes, &size);
    __wrap_mmap(NULL, size + (size_t)getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* its stack may be what was refused */
    stop("shmem: cannot start a thread; raise ulimit -u\n");
}
