#include <stdatomic.h>
#include <unistd.h>

#include "case.h"

long data[64], other[64], flag, lock;
uint64_t signals[2];

static void raise_flag(int pe) { shmem_atomic_set(&flag, 1, pe); }
static void await_flag(void) { shmem_wait_until(&flag, SHMEM_CMP_EQ, 1); }

CASE(flag_with_no_fence) {
    if (me == 0) {
        shmem_put(data, other, 64, 1); /* races */
        FIX(shmem_fence());
        return raise_flag(1);
    }
    await_flag();
    use(data[63]); /* races */
}

CASE(polled_counter) {
    if (me == 0) {
        shmem_atomic_add(data, 1, 1); /* races */
        FIX(shmem_fence());
        return shmem_atomic_inc(&flag, 1);
    }
    while (!shmem_test(&flag, SHMEM_CMP_EQ, 1)) continue;
    use(data[0]); /* races */
}

CASE(strides_leave_gaps) {
    if (me == 0) shmem_iput(data, other, 2, 1, 8, 1); /* races */
    if (me == 1) data[is_fixed ? 13 : 14] = 1;        /* races */
}

CASE(reversed_strides_leave_gaps) {
    if (me == 0) shmem_iput(data + 14, other, -2, 0, 8, 1); /* races */
    if (me == 1) data[is_fixed ? 16 : 0] = 1;               /* races */
}

CASE(zero_stride_reads_one_element) {
    if (me == 0) shmem_iget(other + 7, data + 1, -1, 0, 8, 1); /* races */
    if (me == 1) data[is_fixed ? 2 : 1] = 1;                   /* races */
}

CASE(two_puts) {
    if (me == 1) return;
    shmem_p(data, 0, 1); /* races */
    FIX(shmem_fence());
    shmem_p(data, 1, 1); /* races */
}

CASE(last_word_as_flag) {
    other[63] = 1;
    if (me == 0) shmem_put(data, other, 64, 1); /* races */
    if (me == 1) shmem_wait_until(data + 63, SHMEM_CMP_EQ, 1);
    if (me == 1) use(data[is_fixed ? 63 : 0]); /* races */
}

CASE(quiet_on_the_wrong_pe) {
    if (me == 0) shmem_p(data, 1, 1); /* races */
    shmem_pe_quiet(&is_fixed, 1);
    shmem_sync_all();
    if (me == 1) use(data[0]); /* races */
}

CASE(fence_for_three) {
    if (me == 0) {
        shmem_p(data, 1, 1); /* races */
        shmem_fence();
        FIX(shmem_quiet());
        raise_flag(2);
    }
    if (me == 2) await_flag(), shmem_g(data, 1); /* races */
}

CASE(put_to_oneself) {
    shmem_p(data, 1, me); /* races */
    FIX(shmem_quiet());
    use(data[0]); /* races */
}

CASE(source_reused_after_a_fence) {
    long *source = calloc(8, sizeof *source);
    shmem_put_nbi(data, source, 8, 1 - me); /* races */
    shmem_fence();
    FIX(shmem_quiet());
    memset(source, 1, 8 * sizeof *source); /* races */
    shmem_quiet();
    free(source);
}

CASE(fetch_read_early) {
    long old;
    shmem_atomic_fetch_inc_nbi(&old, data, 0); /* races */
    FIX(shmem_quiet());
    use(old); /* races */
    shmem_quiet();
}

CASE(signal_covers_only_its_data) {
    if (me == 0) {
        shmem_put_signal(data, other, 1, signals + 1, 1, SHMEM_SIGNAL_ADD, 1); /* races */
        FIX(shmem_fence());
        return shmem_put_signal(data + 1, other, 1, signals, 1, SHMEM_SIGNAL_ADD, 1);
    }
    shmem_signal_wait_until(signals, SHMEM_CMP_EQ, 1);
    use(data[1]);
    use(data[0]); /* races */
}

CASE(barrier_leaves_a_context) {
    shmem_ctx_t context;
    shmem_ctx_create(0, &context);
    if (me == 0) shmem_p(context, data, 1, 1); /* races */
    FIX(shmem_ctx_destroy(context));
    shmem_barrier_all();
    if (me == 1) use(data[0]); /* races */
}

CASE(broadcast_is_no_barrier) {
    if (me == 1) data[0] = 1; /* races */
    shmem_broadcast(SHMEM_TEAM_WORLD, other, other + 1, 1, is_fixed);
    if (me == 0) shmem_g(data, 1); /* races */
}

CASE(reduction_writes_its_dest) {
    if (me == 0) shmem_p(data, 1, 1); /* races */
    FIX(shmem_barrier_all());
    shmem_sum_reduce(SHMEM_TEAM_WORLD, data, other, 1); /* races */
}

CASE(lock) {
    FIX(shmem_set_lock(&lock));
    shmem_p(data, me, 0); /* races */
    FIX(shmem_clear_lock(&lock));
}

CASE(home_made_lock_for_three) {
    if (me == 0) {
        shmem_p(data, 1, 1); /* races */
        FIX(shmem_quiet());
        raise_flag(0);
    }
    while (me == 2 && shmem_atomic_compare_swap(&flag, 1, 0, 0) != 1) continue;
    if (me == 2) shmem_g(data, 1); /* races */
}

CASE(unlike_atomics) {
    if (me == 0) shmem_atomic_add(data, 1, 0);                   /* races */
    if (me == 1 && !is_fixed) shmem_atomic_add((int *)data, 1, 0); /* races */
}

CASE(store_by_pointer) {
    long *block = shmem_calloc(8, sizeof *block), *there = shmem_ptr(block, 1);
    if (me == 0) there[3] = 1; /* races */
    FIX(shmem_sync_all());
    if (me == 1) use(block[3]); /* races */
}

CASE(flag_by_pointer) {
    if (me == 0) {
        shmem_p(data, 1, 1); /* races */
        FIX(shmem_fence());
        return atomic_store((atomic_long *)shmem_ptr(&flag, 1), 1);
    }
    await_flag();
    use(data[0]); /* races */
}

CASE(flag_polled_by_a_plain_load) {
    if (me == 0) {
        shmem_put(data, other, 64, 1);
        shmem_fence();
        return shmem_p(&flag, 1, 1); /* races */
    }
    FIX(while (!*(volatile long *)&flag) continue);
    while (use(0), !flag) continue; /* races */
    use(data[0]);
}

CASE(freed_memory_is_forgotten) {
    for (int round = 0; round < 4; round++) {
        shmem_ctx_t context;
        long *block = shmem_malloc(4096);
        shmem_ctx_create(0, &context);
        if (me == round % 2) shmem_p(context, block, 1, 0);
        shmem_ctx_destroy(context);
        shmem_free(shmem_realloc(block, 1 << 20));
    }
}

CASE(long_segments) {
    long *block = shmem_calloc(1 << 20, sizeof *block);
    if (me == 0) shmem_p(block + 3 * 99999, 1, 1); /* races */
    FIX(shmem_barrier_all());
    for (int i = 0; i < 100000 && me == 1; i++) block[3 * i] = i; /* races */
}

CASE(volatile_data) {
    if (me == 0) {
        shmem_put(data, other, 8, 1); /* races */
        FIX(shmem_fence());
        return raise_flag(1);
    }
    await_flag();
    use(((volatile long *)data)[2]); /* races */
}

CASE(poll_by_compare_swap_is_no_flag) {
    if (me == 0) {
        raise_flag(1);
        while (shmem_atomic_compare_swap(&lock, 1, 1, 1) != 1) continue;
        return;
    }
    usleep(20000);
    shmem_atomic_swap(&lock, 1, 1);
    while (!*(volatile long *)&flag) continue;
}

CASE(put_outlives_its_block) {
    shmem_ctx_t context;
    long *block = shmem_malloc(64);
    shmem_ctx_create(0, &context);
    shmem_p(context, block, 1, 1 - me); /* races */
    FIX(shmem_ctx_quiet(context));
    shmem_free(block); /* races */
}

CASE(source_freed_early) {
    long *source = calloc(8, sizeof *source);
    shmem_put_nbi(data, source, 8, 1 - me); /* races */
    FIX(shmem_quiet());
    free(source); /* races */
}

CASE(finalizing_completes_contexts) {
    shmem_ctx_t context;
    shmem_ctx_create(0, &context);
    shmem_p(context, data, 1, 1 - me);
    shmem_finalize();
    shmem_init();
    use(data[0]);
}

CASE(neighbouring_flags_by_pointer) {
    long *their_data = shmem_ptr(data, 1), *their_flags = shmem_ptr(other, 1);
    for (int i = 0; i < 8; i++) {
        if (me == 0) their_data[i] = i, __atomic_thread_fence(__ATOMIC_SEQ_CST), their_flags[i] = 1;
        else shmem_wait_until(other + i, SHMEM_CMP_EQ, 1), use(data[i]);
    }
}

CASE(bell_polled_by_its_owner_for_three) {
    for (int round = 1; round <= 4; round++) {
        int ringer = 1 + round % 2;
        if (me == 0) shmem_p(other, round, ringer);
        while (me == ringer && *(volatile long *)other != round) continue;
        if (me == ringer) shmem_p(&flag, round, 0);
        while (me == 0 && *(volatile long *)&flag != round) continue;
        if (round == 2) shmem_sync_all();
    }
}

CASE(put_after_resize) {
    long zeros[4] = {0}, *block = NULL;
    static long counter;
    for (int i = 0; i < 100; i++) {
        block = shmem_realloc(block, sizeof zeros + i % 2 * 8 + i / 50 * i * 4000);
        shmem_put(block, zeros, 4, 1 - me);
        shmem_atomic_fetch_inc(&counter, 1 - me), shmem_atomic_inc(&counter, 1 - me);
    }
}

CASE(race_after_resize) {
    long *block = shmem_realloc(shmem_malloc(16), 24);
    shmem_p(block + (is_fixed ? me : 0), me, 0); /* races */
}
