/* Times the basic operations of any OpenSHMEM library, 1.4 or later.
 *
 * Usage: rows [-s DIVISOR] [ROW...]
 *
 * PE 0 prints each row's name and its nanoseconds per operation, the best of
 * several rounds. A wrong result ends the job. internal/tools/bench does the same
 * work in Go. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <shmem.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 7, MIB_WORDS = (1 << 20) / 8, SPREAD = 1024, PAGE_WORDS = 512 };

static int rank, size, peer;
static long *data, *results, *work, *flag; /* symmetric */
static long *own;                          /* private */
static long global, lock_word, psync[SHMEM_SYNC_SIZE];
static long tally;

/* What element i of a PE's data holds when a row starts. */
static long original(long pe, long i) { return ((pe + 1) << 32) + i; }

static void reset(void) {
    shmem_barrier_all();
    for (long i = 0; i < MIB_WORDS; i++) {
        own[i] = -i - 1;
        data[i] = original(rank, i);
    }
    *flag = tally = 0;
}

static void put_one(long n) {
    long *to = data;
    int pe = peer;
    for (long i = 0; i < n; i++) shmem_long_p(to + (i & (SPREAD - 1)), i, pe);
}

static bool put_one_ok(long n) {
    for (long i = n - 1; rank == 1 && i >= 0 && i >= n - SPREAD; i--)
        if (data[i % SPREAD] != i) return false;
    return true;
}

static void put_global(long n) {
    int pe = peer;
    for (long i = 1; i <= n; i++) shmem_long_p(&global, i, pe);
}

static bool put_global_ok(long n) { return rank != 1 || global == n; }

static void get_one(long n) {
    long *from = data, total = 0;
    int pe = peer;
    for (long i = 0; i < n; i++) total += shmem_long_g(from + (i & (SPREAD - 1)), pe);
    tally = total;
}

static bool get_one_ok(long n) {
    long want = 0;
    for (long i = 0; i < n; i++) want += original(1, i % SPREAD);
    return rank != 0 || tally == want;
}

#define PUT_ROW(name, words)                                                                      \
    static void name(long n) {                                                                    \
        while (n--) {                                                                             \
            shmem_putmem(data, own, (words) * sizeof(long), peer);                                \
            shmem_quiet();                                                                        \
        }                                                                                         \
    }                                                                                             \
    static bool name##_ok(long n) { return n > 0 && (rank != 1 || !memcmp(data, own, (words) * sizeof(long))); }

PUT_ROW(put_word, 1)
PUT_ROW(put_page, PAGE_WORDS)
PUT_ROW(put_mib, MIB_WORDS)

static void get_mib(long n) {
    while (n--) shmem_getmem(own, data, MIB_WORDS * sizeof(long), peer);
}

static bool get_mib_ok(long n) {
    for (long i = 0; rank == 0 && i < MIB_WORDS; i++)
        if (own[i] != original(1, i)) return false;
    return n > 0;
}

static void put_strided(long n) {
    while (n--) shmem_long_iput(data, own, 2, 3, SPREAD, peer);
}

static bool put_strided_ok(long n) {
    for (long i = 0; rank == 1 && i < SPREAD; i++)
        if (data[2 * i] != own[3 * i] || data[2 * i + 1] != original(1, 2 * i + 1)) return false;
    return n > 0;
}

static void fetch_add(long n) {
    long total = 0;
    while (n--) total += shmem_long_atomic_fetch_add(flag, 1, peer);
    tally += total;
}

static bool fetch_add_ok(long n) { return rank != 0 || tally == ROUNDS * n * (ROUNDS * n - 1) / 2; }

static void compare_swap(long n) {
    long first = tally, swapped = 0;
    for (long i = first; i < first + n; i++) swapped += shmem_long_atomic_compare_swap(flag, i, i + 1, peer) == i;
    tally += swapped;
}

static bool compare_swap_ok(long n) { return rank != 0 || tally == ROUNDS * n; }

static void ping_pong(long n) {
    while (rank < 2 && n--) {
        long ball = ++tally;
        if (rank == 0) shmem_long_atomic_set(flag, ball, 1);
        shmem_long_wait_until(flag, SHMEM_CMP_EQ, ball);
        if (rank == 1) shmem_long_atomic_set(flag, ball, 0);
    }
}

static bool ping_pong_ok(long n) { return rank > 1 || *flag == ROUNDS * n; }

static void lock(long n) {
    while (n--) {
        shmem_set_lock(&lock_word);
        shmem_clear_lock(&lock_word);
    }
}

/* Repeats a round with an increment that only the lock protects. */
static bool lock_ok(long n) {
    for (long i = 0; i < n; i++) {
        shmem_set_lock(&lock_word);
        shmem_long_p(flag, shmem_long_g(flag, 0) + 1, 0);
        shmem_clear_lock(&lock_word);
    }
    shmem_barrier_all();
    return shmem_long_g(flag, 0) == n * size;
}

static void barrier(long n) {
    while (n--) shmem_barrier_all();
}

/* Repeats part of a round with a put that only the barrier delivers in time. */
static bool barrier_ok(long n) {
    bool ok = true;
    for (long i = 0; i < n && i < SPREAD; i++) {
        shmem_long_p(data + i, 0, peer);
        shmem_barrier_all();
        ok = ok && data[i] == 0;
    }
    return ok;
}

static void broadcast(long n) {
    while (n--) {
        shmem_broadcast64(results, data, 1, 0, 0, 0, size, psync);
        shmem_barrier_all();
    }
}

static bool broadcast_ok(long n) { return n > 0 && (rank == 0 || *results == original(0, 0)); }

static bool sums_ok(long words) {
    for (long i = 0; i < words; i++) {
        long want = 0;
        for (int pe = 0; pe < size; pe++) want += original(pe, i);
        if (results[i] != want) return false;
    }
    return true;
}

#define SUM_ROW(name, words)                                                                      \
    static void name(long n) {                                                                    \
        while (n--) {                                                                             \
            shmem_long_sum_to_all(results, data, words, 0, 0, size, work, psync);                 \
            shmem_barrier_all();                                                                  \
        }                                                                                         \
    }                                                                                             \
    static bool name##_ok(long n) { return n > 0 && sums_ok(words); }

SUM_ROW(sum_word, 1)
SUM_ROW(sum_mib, MIB_WORDS)

static void collect(long n) {
    while (n--) {
        shmem_fcollect64(results, data, PAGE_WORDS, 0, 0, size, psync);
        shmem_barrier_all();
    }
}

static bool collect_ok(long n) {
    for (long i = 0; i < (long)size * PAGE_WORDS; i++)
        if (results[i] != original(i / PAGE_WORDS, i % PAGE_WORDS)) return false;
    return n > 0;
}

static void allocate(long n) {
    while (n--) {
        void *block = shmem_malloc(PAGE_WORDS * sizeof(long));
        tally += block != NULL;
        shmem_free(block);
    }
}

static bool allocate_ok(long n) { return tally == ROUNDS * n; }

static const struct row {
    const char *name;
    long count; /* operations in a round */
    enum { FIRST_PE, ALL_PES } who;
    void (*run)(long n);
    bool (*ok)(long n); /* called on every PE, after a barrier */
} rows[] = {
#define ROW(name, count, who, run) {name, count, who, run, run##_ok}
    ROW("p", 400000, FIRST_PE, put_one),
    ROW("p_global", 20000, FIRST_PE, put_global),
    ROW("g", 400000, FIRST_PE, get_one),
    ROW("put8_quiet", 200000, FIRST_PE, put_word),
    ROW("put4k_quiet", 40000, FIRST_PE, put_page),
    ROW("put1m_quiet", 200, FIRST_PE, put_mib),
    ROW("get1m", 200, FIRST_PE, get_mib),
    ROW("iput1k", 1000, FIRST_PE, put_strided),
    ROW("fetch_add", 200000, FIRST_PE, fetch_add),
    ROW("compare_swap", 200000, FIRST_PE, compare_swap),
    ROW("ping_pong", 20000, ALL_PES, ping_pong),
    ROW("lock", 5000, ALL_PES, lock),
    ROW("barrier", 20000, ALL_PES, barrier),
    ROW("broadcast8", 10000, ALL_PES, broadcast),
    ROW("sum8", 10000, ALL_PES, sum_word),
    ROW("sum1m", 50, ALL_PES, sum_mib),
    ROW("fcollect4k", 5000, ALL_PES, collect),
    ROW("malloc_free", 2000, ALL_PES, allocate),
};

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static void fail(const char *what) {
    fprintf(stderr, "rows: PE %d: %s went wrong\n", rank, what);
    shmem_global_exit(1);
}

static void measure(const struct row *row, long divisor) {
    long n = row->count > divisor ? row->count / divisor : 1;
    double best = INFINITY;
    reset();
    for (int round = 0; round < ROUNDS; round++) {
        shmem_barrier_all();
        double start = nanoseconds();
        if (row->who == ALL_PES || rank == 0) row->run(n);
        shmem_quiet();
        double each = (nanoseconds() - start) / (double)n;
        best = each < best ? each : best;
    }
    shmem_barrier_all();
    if (!row->ok(n)) fail(row->name);
    if (rank == 0) printf("%s %.2f\n", row->name, best);
    fflush(stdout);
}

static bool wanted(const char *name, char **names) {
    for (char **n = names; *n; n++)
        if (!strcmp(*n, name)) return true;
    return !*names;
}

int main(int argc, char **argv) {
    bool shortened = argc > 2 && !strcmp(argv[1], "-s");
    long divisor = shortened ? atol(argv[2]) : 1;
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++) psync[i] = SHMEM_SYNC_VALUE;
    shmem_init();
    rank = shmem_my_pe();
    size = shmem_n_pes();
    peer = (rank + 1) % size;
    if (size < 2 || size > MIB_WORDS / PAGE_WORDS || divisor < 1) fail("the number of PEs or the divisor");

    data = shmem_calloc(MIB_WORDS, sizeof(long));
    results = shmem_calloc(MIB_WORDS, sizeof(long));
    work = shmem_calloc(MIB_WORDS, sizeof(long));
    flag = shmem_calloc(1, sizeof(long));
    own = aligned_alloc(4096, MIB_WORDS * sizeof(long));
    if (!data || !results || !work || !flag || !own) fail("allocation");

    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (wanted(rows[i].name, argv + (shortened ? 3 : 1))) measure(&rows[i], divisor);
    free(own);
    shmem_finalize();
    return 0;
}
