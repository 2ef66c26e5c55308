/* A profiler, which prints how many calls of shmem_long_p it has seen. */
#include <pshmem.h>
#include <stdio.h>

#ifdef WRAP
void __real_shmem_long_p(long *, long, int);
#define NAME __wrap_shmem_long_p
#define NEXT __real_shmem_long_p
#else
#define NAME shmem_long_p
#define NEXT pshmem_long_p
#endif

static int calls;

void NAME(long *dest, long value, int pe) {
    calls++;
    NEXT(dest, value, pe);
}

__attribute__((destructor)) static void report(void) {
    if (calls > 0) printf("%d\n", calls);
}
