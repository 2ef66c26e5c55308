/* Instrumented code that runs before main: in the loader, and in constructors. */
#include <pthread.h>
#include <shmem.h>
#include <stdlib.h>

static long *word, steps;

__attribute__((noinline)) static void step(void) { steps++; }
static long one(void) { return 1; }
__attribute__((used)) static long (*choose(void))(void) { return step(), one; }
long chosen(void) __attribute__((ifunc("choose")));

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
long twice(long x) { return 2 * x; }

static void *put(void *value) { return shmem_long_put(word, value, 1, 0), value; } /* races */

__attribute__((constructor(101))) static void start(void) {
    int provided;
    pthread_t other;
    long value = twice(chosen());
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    word = shmem_calloc(1, sizeof *word);
    if (shmem_my_pe() == 1) pthread_create(&other, NULL, put, &value), pthread_join(other, NULL);
    if (getenv("FIXED")) shmem_barrier_all();
    if (shmem_my_pe() == 0) steps += *word; /* races */
    shmem_barrier_all();
}

#ifndef LIBRARY
static void before_all(void) { step(); }
__attribute__((used, section(".preinit_array"))) static void (*runs_before_all)(void) = before_all;
#endif

int finish(void) { return shmem_finalize(), steps == 0; }
