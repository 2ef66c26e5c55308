/* Loops that are long enough to be gathered into patches, sheets and lists. */
#include <pthread.h>
#include <unistd.h>

#include "case.h"

/* A table has a spot in each of many regions. */
enum { SPOTS = 64, APART = (128 << 10) / sizeof(long), LAST = (SPOTS - 1) * APART, ROUNDS = 50, BLOCKS = 200 };

long global_table[SPOTS * APART], row[3 * BLOCKS], flag, lock;

static long *new_table(void) { return shmem_calloc(SPOTS * APART, sizeof(long)); }

#define EACH_SPOT(spot, table, round) for (long *spot = (table) + (round); spot <= (table) + LAST + (round); spot += APART)

CASE(late_scattered_store_for_three) {
    long *table = new_table();
    for (int round = 0; round < ROUNDS; round++) {
        EACH_SPOT(spot, table, round) *spot = 1; /* races */
        if (round < ROUNDS - 1 || is_fixed) shmem_barrier_all();
        if (me == 2) shmem_g(table + LAST + round, 0); /* races */
    }
}

CASE(early_scattered_load_of_a_global_for_three) {
    for (int round = 0; round < 30 * ROUNDS && me == 0; round++) {
        EACH_SPOT(spot, global_table, round) use(*spot); /* races */
        shmem_set_lock(&lock), shmem_clear_lock(&lock);
    }
    FIX(shmem_barrier_all());
    if (me == 2) shmem_p(global_table + LAST + 3, 1, 0); /* races */
}

static void *fill_spots(void *table) {
    EACH_SPOT(spot, (long *)table, 0) *spot = 1;
    return NULL;
}

CASE(scattered_stores_of_a_thread_for_three) {
    long *table = new_table();
    pthread_t thread;
    pthread_create(&thread, NULL, fill_spots, table);
    pthread_join(thread, NULL);
    EACH_SPOT(spot, table, 1) *spot = 1; /* races */
    FIX(shmem_barrier_all());
    if (me == 1) shmem_g(table + LAST + 1, 2); /* races */
    shmem_barrier_all();
    shmem_p(table + LAST, 2, (me + 1) % 3);
}

CASE(scattered_stores_around_a_free_for_three) {
    for (int round = 0; round < 4; round++) {
        long *table = new_table();
        if (round % 2) shmem_p(table + LAST, 1, (me + 1) % 3); /* races */
        if (round < 3 || is_fixed) shmem_barrier_all();
        EACH_SPOT(spot, table, 0) *spot = 1; /* races */
        shmem_free(table);
    }
}

CASE(scattered_loads_before_own_puts_for_three) {
    long *table = new_table();
    for (int round = 0; round < 3; round++) {
        EACH_SPOT(spot, table, 0) use(*spot);
        EACH_SPOT(spot, table, 0) shmem_p(spot, 1, me);
        shmem_quiet();
    }
}

CASE(scattered_loads_after_own_puts_for_three) {
    long *table = new_table();
    EACH_SPOT(spot, table, 0) shmem_p(spot, 1, me); /* races */
    FIX(shmem_quiet());
    for (long i = SPOTS / 2 + 1; i < SPOTS; i++) use(table[i * APART]); /* races */
}

CASE(each_load_before_its_own_put_for_three) {
    for (int i = 0; i < BLOCKS; i++) {
        long value = row[i];
        if (i % 50 == 0) shmem_p(row + BLOCKS + i, 1, me);
        shmem_p(row + i, value + 1, me);
    }
}

CASE(many_strides_for_three) {
    long source[BLOCKS] = {0};
    if (me == 0) shmem_iput(row, source, 3, 1, BLOCKS, 1); /* races */
    if (me == 2) shmem_iput(row + 1, source, 3, 1, BLOCKS, 1);
    if (me == 1) row[3 * BLOCKS - (is_fixed ? 1 : 3)] = 1; /* races */
}

CASE(many_reversed_strides_for_three) {
    long *table = new_table(), dest[SPOTS];
    if (me == 0) shmem_iget(dest + SPOTS - 1, table + LAST, -1, -(long)APART, SPOTS, 1); /* races */
    if (me == 2) shmem_p(table + is_fixed, 1, 1);                                        /* races */
}

CASE(buffer_of_many_strides_for_three) {
    long *block = shmem_calloc(2 * BLOCKS, sizeof(long));
    if (me == 0) shmem_ibget(row + 3 * BLOCKS - 3, block, -3, 2, 2, BLOCKS, 1); /* races */
    if (me == 2) shmem_g(row + (is_fixed ? 2 : 1), 0);                          /* races */
}

CASE(many_strides_before_a_flag_for_three) {
    long source[BLOCKS] = {0};
    for (int round = 1; round <= ROUNDS; round++) {
        if (me == 0) shmem_iput(row + 3 * BLOCKS - 1, source, -2, 1, BLOCKS, 1); /* races */
        if (round < ROUNDS || is_fixed) shmem_fence();
        if (me == 0) shmem_atomic_set(&flag, round, 1);
        if (me == 1) shmem_wait_until(&flag, SHMEM_CMP_EQ, round);
        if (me == 1) use(row[BLOCKS + 1]); /* races */
        shmem_barrier_all();
    }
}

CASE(idle_quiets_complete_no_later_put_for_three) {
    for (int i = 0; i < BLOCKS; i++) {
        if (me == 0 && i == BLOCKS - 1) shmem_p(row, 1, 1); /* races */
        if (i < BLOCKS - 1 || is_fixed) shmem_quiet();
    }
    shmem_sync_all();
    if (me == 2) shmem_g(row, 1); /* races */
}

CASE(quiets_in_a_stream_for_three) {
    long buffer[1];
    for (int i = 0; i < BLOCKS; i++) {
        shmem_get_nbi(buffer, row + BLOCKS + i, 1, me);
        shmem_quiet();
        shmem_p(row + i, buffer[0], (me + 1) % 3);
        shmem_quiet();
    }
    shmem_sync_all();
    use(row[BLOCKS - 1]);
}

CASE(late_race_in_a_streak_for_three) {
    for (int round = 0; round < 2 * ROUNDS; round++) {
        for (int i = 0; i < BLOCKS; i++) shmem_p(row + i, 1, (me + 1) % 3);                    /* races */
        if (round == 2 * ROUNDS - 1 && me == 0) shmem_g(row + (is_fixed ? BLOCKS : 10), 2); /* races */
        shmem_barrier_all();
    }
}

/* Only a put with a record of its own shows the fence to be missing, so the line must have left its streak. */
CASE(late_missing_fence_after_a_streak_for_three) {
    for (int round = 1; round <= 3 * ROUNDS; round++) {
        for (int i = 0; i < (round < ROUNDS ? BLOCKS : 10) && me == 0; i++) {
            shmem_p(row + i, 1, 1); /* races */
            if (round < 3 * ROUNDS || i < 9 || is_fixed) shmem_fence();
        }
        if (me == 0) shmem_atomic_set(&flag, round, 1);
        if (me == 1) shmem_wait_until(&flag, SHMEM_CMP_EQ, round);
        if (me == 1) use(row[9]); /* races */
        shmem_barrier_all();
    }
}

CASE(first_of_several_ranges_for_three) {
    for (int i = 0; i < BLOCKS && me == 0; i++) use(row[i / 4 * 8 + i % 4]); /* races */
    if (me == 1) shmem_p(row + (is_fixed ? 4 : 3), 1, 0);                    /* races */
}

/* With calls alone, a PE learns nothing of others from the words that it streams to itself. */
CASE(stream_to_itself_for_three) {
    if (me == 2) shmem_g(row + 3 * BLOCKS - 1, 0); /* races */
    FIX(shmem_barrier_all());
    if (me == 0) usleep(20000);
    for (int i = 0; i < 3 * BLOCKS; i++) shmem_p(row + i, 1, me); /* races */
}

static void *get_once(void *word) { return shmem_g((long *)word, me), NULL; }

CASE(quiet_after_a_second_thread_starts_for_three) {
    pthread_t thread;
    shmem_put(row, row + 2, 2, me); /* races */
    pthread_create(&thread, NULL, get_once, &flag);
    pthread_join(thread, NULL);
    FIX(shmem_quiet());
    shmem_g(row, me); /* races */
}

static void *fence_and_overwrite(void *unused);

CASE(fence_covers_a_stream_of_the_first_thread_for_three) {
    pthread_t thread;
    for (int i = 0; i < BLOCKS; i++) shmem_p(row + i, 1, (me + 1) % 3); /* races */
    pthread_create(&thread, NULL, fence_and_overwrite, NULL);
    pthread_join(thread, NULL);
}

static void *fence_and_overwrite(void *unused) {
    FIX(shmem_fence());
    shmem_put(row + BLOCKS / 2, row + BLOCKS, BLOCKS / 2, (me + 1) % 3); /* races */
    return unused;
}

static pthread_key_t context_key;
static void destroy_context(void *context) { shmem_ctx_destroy(context); }
static void *put_on_own_context(void *unused);

CASE(destructor_completes_a_context_for_three) {
    pthread_t thread;
    pthread_key_create(&context_key, is_fixed ? destroy_context : NULL);
    pthread_create(&thread, NULL, put_on_own_context, NULL);
    pthread_join(thread, NULL);
    shmem_sync_all();
    shmem_g(row, me); /* races */
}

static void *put_on_own_context(void *unused) {
    shmem_ctx_t context;
    shmem_ctx_create(0, &context);
    pthread_setspecific(context_key, context);
    shmem_put(context, row, row + BLOCKS, 2, (me + 1) % 3); /* races */
    return unused;
}

static void *put_pairs(void *first);

CASE(streams_of_idle_threads_for_three) {
    pthread_t threads[2];
    long pair[2];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, put_pairs, row + 2 * i);
        for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
        if (round < 2 || is_fixed) shmem_quiet();
        shmem_sync_all();
        shmem_get(pair, row + 3 * BLOCKS - 2, 2, (me + 2) % 3); /* races */
        shmem_barrier_all();
    }
}

static void *put_pairs(void *first) {
    const long pair[2] = {1, 2};
    for (long *to = first; to < row + 3 * BLOCKS; to += 4) shmem_put(to, pair, 2, (me + 1) % 3); /* races */
    return NULL;
}
