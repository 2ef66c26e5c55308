/* Makes each kind of inlined call while the library's code cannot run. This is both C89 and C++98. */
#define _GNU_SOURCE 1
#include <assert.h>
#include <dlfcn.h>
#include <shmem.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct triple {
    int a, b, c;
};

static long global, flag;

static void exchange(shmem_ctx_t context, long *large, short *small, struct triple *triple, uint64_t *signal, int round) {
    int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
    struct triple sent, got;
    short half = (short)(me + round), back = 0;
    long fetched = 0;
    sent.a = me, sent.b = round, sent.c = -1;
    shmem_long_p(&global, me + round, next);
    shmem_ctx_long_p(context, large + 99999, 7, next);
    shmem_short_put(small + 2, &half, 1, next);
    shmem_putmem_nbi(triple, &sent, sizeof sent, next);
    shmem_fence();
    shmem_ctx_quiet(context);
    shmem_quiet();
    shmem_short_get(&back, small + 2, 1, next);
    shmem_getmem(&got, triple, sizeof got, next);
    assert(shmem_long_g(&global, next) == me + round && back == half && !memcmp(&got, &sent, sizeof got));
    shmem_long_atomic_add(large + 99999, 3, next);
    shmem_long_atomic_fetch_inc_nbi(&fetched, large + 99999, next);
    assert(shmem_ctx_long_atomic_compare_swap(context, large + 99999, 11, 0, next) == 11);
    shmem_signal_set(signal, 5, me);
    shmem_quiet();
    assert(fetched == 10 && shmem_signal_wait_until(signal, SHMEM_CMP_GE, 5) == 5 && shmem_signal_fetch(signal) == 5);
    shmem_long_wait_until(&flag, SHMEM_CMP_GT, -1);
    assert(shmem_long_test(&flag, SHMEM_CMP_EQ, 0));
}

/* Sets the rights of the pages with the functions that those calls name. */
static void protect_functions(int rights) {
    static const char *const names[] = {
        "pshmem_my_pe", "pshmem_long_p", "pshmem_ctx_long_p", "pshmem_short_put", "pshmem_putmem_nbi", "pshmem_fence", "pshmem_ctx_quiet",
        "pshmem_short_get", "pshmem_getmem", "pshmem_long_g", "pshmem_long_atomic_add", "pshmem_long_atomic_fetch_inc_nbi",
        "pshmem_ctx_long_atomic_compare_swap", "pshmem_signal_set", "pshmem_signal_wait_until", "pshmem_long_wait_until", "pshmem_long_test"};
    size_t i;
    for (i = 0; i < sizeof names / sizeof *names; i++)
        if (mprotect((void *)((uintptr_t)dlsym(RTLD_DEFAULT, names[i]) / 4096 * 4096), 4096, rights)) abort();
}

/* With an argument, the functions stay callable. */
int main(int argc, char **argv) {
    shmem_ctx_t context;
    long *large;
    short *small;
    struct triple *triple;
    uint64_t *signal;
    int round;
    (void)argv;
    shmem_init();
    shmem_ctx_create(0, &context);
    large = (long *)shmem_calloc(100000, sizeof *large);
    small = (short *)shmem_calloc(3, sizeof *small);
    triple = (struct triple *)shmem_malloc(sizeof *triple);
    signal = (uint64_t *)shmem_calloc(1, sizeof *signal);
    for (round = 0; round < 8; round++) {
        /* The library enters each address when it first sees it. */
        if (round == 4 && argc == 1) protect_functions(PROT_READ);
        exchange(context, large, small, triple, signal, round);
    }
    protect_functions(PROT_READ | PROT_EXEC);
    shmem_finalize();
    return 0;
}
