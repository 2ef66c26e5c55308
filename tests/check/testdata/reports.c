/* Programs for the words of a report, and for how a job ends. */
#include <signal.h>
#include <unistd.h>

#include "case.h"

long first[4] = {1}, second[4] = {1};

void fill(long *); /* which is not checked */

static long *allocate(void) { return shmem_calloc(8, sizeof(long)); }

static void race(void) {
    shmem_p(second + 1, me, 0);
    shmem_barrier_all();
}

CASE(heap) { shmem_p(allocate() + 3, me, 1); }
CASE(overrun) { shmem_getmem(allocate(), &first[0] < &second[0] ? first + 2 : second + 2, 24, 0); }
CASE(underrun) { shmem_long_iget(allocate(), &first[0] < &second[0] ? second + 1 : first + 1, 1, -1, 3, 0); }
CASE(mixed) { fill(first), race(); }
CASE(crash) { race(), me ? raise(SIGKILL) : pause(); }
CASE(stuck) { race(), puts("raced"), pause(); }

#ifdef _OPENMP
CASE(unmodelled) {
#pragma omp parallel for ordered(1) num_threads(2)
    for (int i = 0; i < 8; i++) {
#pragma omp ordered depend(sink : i - 1)
        shmem_getmem(second, first, 8, 0);
#pragma omp ordered depend(source)
    }
}
#endif

CASE(aborts) {
    if (me == 0) shmem_p(first, 2, 1);
    shmem_sync_all();
    if (me == 1 && first[0] != 3) abort();
}

CASE(wide_atomics) {
    static unsigned __int128 word;
    unsigned __int128 expected = 1, high = (unsigned __int128)1 << 100;
    __atomic_store_n(&word, high, __ATOMIC_SEQ_CST);
    if (__atomic_compare_exchange_n(&word, &expected, 2, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) || expected != high) abort();
    if (__atomic_fetch_add(&word, 5, __ATOMIC_SEQ_CST) != high || __atomic_load_n(&word, __ATOMIC_SEQ_CST) != high + 5) abort();
}

CASE(groups) {
    long copy[4];
    first[0] = 1;
    first[1] = 2;
    shmem_p(first + 2, 3, me);
    shmem_getmem(copy, first, sizeof copy, 1 - me);
    shmem_barrier_all();
    race();
}
