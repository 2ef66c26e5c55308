/* With no argument, checks every valid pair and prints how many there are.
 * With a type and an operation, makes that domain. With a word, commits that misuse. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <upc_atomic.h>

#if !__UPC_ATOMIC__ || UPC_PTS != 22 || (UPC_ADD & UPC_GET) || (UPC_IN_ALLSYNC | UPC_OUT_ALLSYNC) >= 64
#error the macros are wrong
#endif

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d, pair %d: %s\n", __LINE__, pairs, #condition), shmem_global_exit(1)))

static int pairs, peer;

#define PAIR(T, code, op, first, second, want)                                                    \
    do {                                                                                          \
        upc_atomicdomain_t *d = upc_all_atomicdomain_alloc(code, op, UPC_ATOMIC_HINT_THROUGHPUT); \
        for (int strict = 0; strict < 2; strict++) {                                              \
            T before[3] = {1, 12, 1}, after[3], old[2] = {0, 5};                                  \
            shmem_putmem(cells, before, sizeof before, peer);                                     \
            shmem_quiet();                                                                        \
            (strict ? upc_atomic_strict : upc_atomic_relaxed)(d, old, op, &cells[1], peer, first, second); \
            shmem_getmem(after, cells, sizeof after, peer);                                       \
            CHECK(old[0] == 12 && old[1] == 5 && after[0] == 1 && after[1] == (T)(want) && after[2] == 1); \
        }                                                                                         \
        upc_all_atomicdomain_free(d);                                                             \
        pairs++;                                                                                  \
    } while (0)

#define NUMERIC(T, code)                                                                          \
    static T cells[3];                                                                            \
    T t = 12, a = (T)-10;                                                                         \
    PAIR(T, code, UPC_GET, NULL, NULL, t);                                                        \
    PAIR(T, code, UPC_SET, &a, NULL, a);                                                          \
    PAIR(T, code, UPC_CSWAP, &t, &a, a);                                                          \
    pairs--;                                                                                      \
    PAIR(T, code, UPC_CSWAP, &a, &a, t);                                                          \
    PAIR(T, code, UPC_ADD, &a, NULL, t + a);                                                      \
    PAIR(T, code, UPC_SUB, &a, NULL, t - a);                                                      \
    PAIR(T, code, UPC_MULT, &a, NULL, t * a);                                                     \
    PAIR(T, code, UPC_INC, NULL, NULL, 13);                                                       \
    PAIR(T, code, UPC_DEC, NULL, NULL, 11);                                                       \
    PAIR(T, code, UPC_MIN, &a, NULL, t < a ? t : a);                                              \
    PAIR(T, code, UPC_MAX, &a, NULL, t > a ? t : a)

#define INTEGER(T, code)                                                                          \
    {                                                                                             \
        NUMERIC(T, code);                                                                         \
        PAIR(T, code, UPC_AND, &a, NULL, t & a);                                                  \
        PAIR(T, code, UPC_OR, &a, NULL, t | a);                                                   \
        PAIR(T, code, UPC_XOR, &a, NULL, t ^ a);                                                  \
    }

#define FLOATING(T, code)                                                                         \
    {                                                                                             \
        NUMERIC(T, code);                                                                         \
        upc_atomicdomain_t *d = upc_all_atomicdomain_alloc(code, UPC_SET | UPC_CSWAP | UPC_MIN | UPC_MAX, 0); \
        T plus = 0, minus = -plus, nan = NAN, old;                                                \
        upc_atomic_relaxed(d, NULL, UPC_SET, cells, peer, &minus, NULL);                          \
        upc_atomic_relaxed(d, NULL, UPC_MIN, cells, peer, &plus, NULL);                           \
        upc_atomic_relaxed(d, &old, UPC_CSWAP, cells, peer, &minus, &nan);                        \
        CHECK(old == 0 && !signbit(old));                                                         \
        upc_atomic_relaxed(d, &old, UPC_MAX, cells, peer, &a, NULL);                              \
        CHECK(isnan(old));                                                                        \
        upc_atomic_relaxed(d, &old, UPC_MIN, cells, peer, &nan, NULL);                            \
        CHECK(old == a);                                                                          \
        upc_atomic_relaxed(d, &old, UPC_SET, cells, peer, &a, NULL);                              \
        CHECK(isnan(old));                                                                        \
    }

static void check_pointers(void) {
    static upc_pts_t cell;
    upc_atomicdomain_t *d = upc_all_atomicdomain_alloc(UPC_PTS, UPC_GET | UPC_SET | UPC_CSWAP, 0);
    upc_pts_t held = upc_pts_make(4096, 1, 5), same = upc_pts_make(4096, 1, 0), other = upc_pts_make(4096, 0, 5), null = {0}, old;
    upc_atomic_relaxed(d, NULL, UPC_SET, &cell, peer, &held, NULL);
    upc_atomic_relaxed(d, NULL, UPC_CSWAP, &cell, peer, &other, &null);
    upc_atomic_strict(d, &old, UPC_CSWAP, &cell, peer, &same, &other);
    CHECK(upc_addrfield(old) == 4096 && upc_threadof(old) == 1 && upc_phaseof(old) == 5);
    upc_atomic_relaxed(d, &old, UPC_GET, &cell, peer, NULL, NULL);
    CHECK(old.bits == other.bits && upc_pts_make(0, 0, 0).bits != 0 && upc_threadof(null) == 0);
    pairs += 3;
}

static void contend(void) {
    double *sum = (double *)shmem_calloc(1, sizeof *sum), half = 0.5;
    upc_atomicdomain_t *d = upc_all_atomicdomain_alloc(UPC_DOUBLE, UPC_ADD, 0);
    for (int i = 0; i < 2000; i++) upc_atomic_relaxed(d, NULL, UPC_ADD, sum, 0, &half, NULL);
    shmem_barrier_all();
    CHECK(shmem_double_g(sum, 0) == 1000 * shmem_n_pes());
    CHECK(!upc_atomic_isfast(UPC_DOUBLE, UPC_ADD, sum, 0) && !upc_atomic_isfast(UPC_CHAR, UPC_GET, sum, 0));
    CHECK(upc_atomic_isfast(UPC_LONG, UPC_ADD, sum, 0) == upc_atomic_isfast(UPC_DOUBLE, UPC_GET, sum, 0));
}

static void misuse(const char *name) {
    static long target[2];
    long one = 1;
    upc_atomicdomain_t *d = upc_all_atomicdomain_alloc(UPC_LONG, UPC_ADD | UPC_GET | (strcmp(name, "differ") || peer ? 0 : UPC_OR), 0);
    if (!strcmp(name, "outside")) upc_atomic_relaxed(d, NULL, UPC_MIN, target, 0, &one, NULL);
    if (!strcmp(name, "few")) upc_atomic_relaxed(d, NULL, UPC_ADD, target, 0, NULL, NULL);
    if (!strcmp(name, "many")) upc_atomic_strict(d, NULL, UPC_ADD, target, 0, &one, &one);
    if (!strcmp(name, "unfetched")) upc_atomic_relaxed(d, NULL, UPC_GET, target, 0, NULL, NULL);
    if (!strcmp(name, "misaligned")) upc_atomic_relaxed(d, NULL, UPC_ADD, (char *)target + 4, 0, &one, NULL);
    if (!strcmp(name, "private")) upc_atomic_relaxed(d, NULL, UPC_ADD, &one, 0, &one, NULL);
    if (!strcmp(name, "huge")) upc_pts_make(SIZE_MAX, 0, 0);
    upc_all_atomicdomain_free(d);
    upc_all_atomicdomain_free(NULL);
    if (!strcmp(name, "freed")) upc_atomic_relaxed(d, NULL, UPC_ADD, target, 0, &one, NULL);
}

int main(int argc, char **argv) {
    shmem_init();
    peer = (shmem_my_pe() + 1) % shmem_n_pes();
    if (argc == 3) {
        upc_all_atomicdomain_alloc(atoi(argv[1]), atoi(argv[2]), 0);
    } else if (argc == 2) {
        misuse(argv[1]);
    } else {
        INTEGER(int, UPC_INT) INTEGER(unsigned, UPC_UINT) INTEGER(long, UPC_LONG) INTEGER(unsigned long, UPC_ULONG)
        INTEGER(long long, UPC_LLONG) INTEGER(unsigned long long, UPC_ULLONG)
        INTEGER(int32_t, UPC_INT32) INTEGER(uint32_t, UPC_UINT32) INTEGER(int64_t, UPC_INT64) INTEGER(uint64_t, UPC_UINT64)
        FLOATING(float, UPC_FLOAT) FLOATING(double, UPC_DOUBLE)
        check_pointers();
        contend();
        if (shmem_my_pe() == 0) printf("%d pairs\n", pairs);
    }
    shmem_finalize();
    return 0;
}
