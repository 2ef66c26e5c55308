/* SHMEM_THREAD_MULTIPLE. */
#include "scenario.h"

enum { THREADS = 3, ROUNDS = 100 };

static void in_threads(void *(*work)(void *)) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) EXPECT(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    shmem_barrier_all();
}

static long locks[THREADS], guarded[THREADS], counter, tokens[THREADS];

static void *communicate(void *index) {
    intptr_t t = (intptr_t)index;
    for (long round = 1; round <= ROUNDS; round++) {
        shmem_ctx_t ctx;
        EXPECT(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0);
        shmem_ctx_long_atomic_inc(ctx, &counter, 0);
        shmem_ctx_long_atomic_set(ctx, &tokens[t], round, next);
        shmem_ctx_destroy(ctx);
        shmem_long_wait_until(&tokens[t], SHMEM_CMP_GE, round);
        shmem_set_lock(&locks[t]);
        shmem_long_p(&guarded[t], shmem_long_g(&guarded[t], 0) + 1, 0);
        shmem_clear_lock(&locks[t]);
    }
    return NULL;
}

SCENARIO(threads_communicate) {
    in_threads(communicate);
    EXPECT(shmem_long_g(&counter, 0) == THREADS * ROUNDS * n);
    for (int t = 0; t < THREADS; t++) EXPECT(shmem_long_g(&guarded[t], 0) == ROUNDS * n);
}

static void *contend(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        shmem_set_lock(&locks[0]);
        long seen = shmem_long_g(&counter, 0);
        if (round % 32 == 0) usleep(2000); /* so that the others sleep */
        shmem_long_p(&counter, seen + 1, 0);
        shmem_clear_lock(&locks[0]);
    }
    return unused;
}

/* Threads make a long queue in a job that has a core for each PE. */
SCENARIO(threads_on_one_lock) {
    in_threads(contend);
    EXPECT(shmem_long_g(&counter, 0) == THREADS * ROUNDS * n);
}

static shmem_team_t teams[THREADS];

static void *reduce(void *index) {
    static long sources[THREADS][64], sums[THREADS][64], work[THREADS][64], syncs[THREADS][SHMEM_SYNC_SIZE];
    intptr_t t = (intptr_t)index;
    for (int round = 0; round < ROUNDS; round++) {
        int count = round % 2 ? 1 : 64;
        sources[t][count - 1] = (t + 1) * round + me;
        if (teams[t] != SHMEM_TEAM_INVALID) {
            shmem_team_t child;
            EXPECT(shmem_team_split_strided(teams[t], 0, 1, n, NULL, 0, &child) == 0);
            shmem_long_sum_reduce(child, sums[t], sources[t], (size_t)count);
            shmem_team_destroy(child);
        } else {
            static long barriers[THREADS][SHMEM_SYNC_SIZE];
            shmem_barrier(0, 0, n, barriers[t]);
            shmem_long_sum_to_all(sums[t], sources[t], count, 0, 0, n, work[t], syncs[t]);
        }
        EXPECT(sums[t][count - 1] == (t + 1) * round * n + n * (n - 1) / 2);
    }
    return NULL;
}

SCENARIO(threads_on_teams) {
    for (int t = 0; t < THREADS; t++) EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n, NULL, 0, &teams[t]) == 0);
    in_threads(reduce);
}

SCENARIO(threads_on_one_active_set) {
    for (int t = 0; t < THREADS; t++) teams[t] = SHMEM_TEAM_INVALID;
    in_threads(reduce);
}

/* One thread changes the heap's index while the others search it. */
static long *stable[2];
static int allocating = 1;

static void *allocate_or_put(void *index) {
    if (index) {
        for (int i = 0; __atomic_load_n(&allocating, __ATOMIC_RELAXED); i++) shmem_long_atomic_inc(&stable[i % 2][999], next);
        return NULL;
    }
    for (size_t size = 1; size < 1 << 30; size += size / 2 + 1) shmem_free(shmem_malloc(size));
    __atomic_store_n(&allocating, 0, __ATOMIC_RELAXED);
    return NULL;
}

SCENARIO(threads_during_allocation) {
    for (int i = 0; i < 2; i++) {
        void *hole = shmem_malloc(1 << 20);
        stable[i] = shmem_calloc(1000, sizeof(long));
        shmem_free(hole);
    }
    in_threads(allocate_or_put);
    EXPECT(stable[0][999] >= stable[1][999] && stable[0][999] < stable[1][999] + THREADS);
}

static void *start_in_thread(void *unused) {
    start();
    return unused;
}

BARE_SCENARIO(init_in_a_thread_that_ends) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, start_in_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    pass_around(shmem_malloc(8));
    shmem_finalize();
}

#ifdef _OPENMP
SCENARIO(openmp) {
#pragma omp parallel for num_threads(THREADS) schedule(static, 1)
    for (intptr_t t = 0; t < THREADS; t++) communicate((void *)t);
    shmem_barrier_all();
    EXPECT(shmem_long_g(&counter, 0) == THREADS * ROUNDS * n);
}
#endif
