/* PE 1 makes the mistake that the argument names, while the others wait. */
#include "scenario.h"

#define WHEN(name) if (!strcmp(argument, name))

static long global[4], sync_array[SHMEM_SYNC_SIZE];
static const long constant = 1;

SCENARIO(misuse) {
    long local[16] = {0}, *block = shmem_calloc(4, sizeof(long)), *freed = shmem_malloc(64), *large = shmem_malloc(1 << 20);
    shmem_team_t destroyed;
    shmem_ctx_t orphan, dead;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n, NULL, 0, &destroyed);
    shmem_team_create_ctx(destroyed, 0, &orphan);
    shmem_team_destroy(destroyed);
    shmem_ctx_create(0, &dead), shmem_ctx_destroy(dead);
    long *known[] = {global, block, freed, large + 1000}; /* to the fast paths, whose checks are the ones to test */
    for (int i = 0; i < 4; i++) shmem_long_p(known[i], 0, next);
    shmem_free(large);
    shmem_free(freed);
    if (me != 1) shmem_long_wait_until(global, SHMEM_CMP_NE, 0);

    WHEN("pe") shmem_long_p(block, 1, n);
    WHEN("negative pe") shmem_long_atomic_inc(global, -1);
    WHEN("pe of nothing") shmem_putmem(NULL, NULL, 0, n);
    WHEN("invalid team") shmem_team_sync(SHMEM_TEAM_INVALID);
    WHEN("destroyed team") shmem_team_my_pe(destroyed);
    WHEN("context as team") shmem_team_sync((shmem_team_t)SHMEM_CTX_DEFAULT);
    WHEN("destroy world") shmem_team_destroy(SHMEM_TEAM_WORLD);
    WHEN("invalid context") shmem_ctx_long_p(SHMEM_CTX_INVALID, block, 1, 0);
    WHEN("destroyed context") shmem_ctx_quiet(dead);
    WHEN("context of destroyed team") shmem_ctx_long_g(orphan, block, 0);
    WHEN("pe of context") shmem_ctx_create(0, &dead), shmem_ctx_long_p(dead, block, 1, n);
    WHEN("misaligned atomic") shmem_long_p(block, 0, 0), shmem_fence(), shmem_long_atomic_add((long *)((char *)block + 4), 1, 0);
    WHEN("misaligned wait") shmem_int_wait_until((int *)((char *)block + 1), SHMEM_CMP_EQ, 0);
    WHEN("misaligned signal") shmem_putmem_signal(block, local, 8, (uint64_t *)((char *)global + 4), 1, SHMEM_SIGNAL_SET, 0);
    WHEN("stack") shmem_long_put(local, block, 1, 0);
    WHEN("malloc") shmem_long_g(calloc(1, 8), 0);
    WHEN("null") shmem_long_p(NULL, 1, 0);
    WHEN("null source") shmem_long_put(block, NULL, 1, 0);
    WHEN("constant") shmem_long_p((long *)&constant, 1, 0);
    WHEN("library") shmem_getmem(local, stdout, 1, 0);
    WHEN("pointer") shmem_long_p(shmem_ptr(block, 0), 1, 0);
    WHEN("overrun") shmem_long_p(block, 0, 0), shmem_long_put(block + 1, local, 4, 0);
    WHEN("past the end") shmem_long_p(block, 0, 0), shmem_long_p(block + 4, 1, 0);
    WHEN("strided overrun") shmem_long_iget(local, block, 1, 2, 3, 0);
    WHEN("collective overrun") shmem_long_fcollect(SHMEM_TEAM_WORLD, block, global, 4);
    WHEN("wait overrun") shmem_long_test_all(block, 5, NULL, SHMEM_CMP_EQ, 0);
    WHEN("globals overrun") shmem_getmem(local, global, (size_t)1 << 40, 0);
    WHEN("overflow") shmem_long_put(block, local, ((size_t)1 << 61) + 1, 0);
    WHEN("stride") shmem_long_iput(block, local, 0, 1, 2, 0);
    WHEN("overlapping blocks") shmem_long_ibget(local, block + 1, 2, -1, 2, 2, 0);
    WHEN("strided underrun") shmem_long_iget(local, block + 2, 1, -1, 4, 0);
    WHEN("reversed overrun") shmem_long_ibput(block + 3, local, -2, 0, 2, 2, 0);
    WHEN("globals underrun") shmem_long_iput(global, local, -((ptrdiff_t)1 << 30), 1, 2, 0);
    WHEN("collective underrun") shmem_long_alltoalls(SHMEM_TEAM_WORLD, block, global, -1, 1, 1);
    WHEN("least stride") shmem_long_iget(local, block, 1, PTRDIFF_MIN, 3, 0);
    WHEN("use after free") shmem_long_p(freed, 1, 0);
    WHEN("use after large free") shmem_long_g(large + 1000, 0);
    WHEN("double free") shmem_free(freed);
    WHEN("free inside") shmem_free(block + 1);
    WHEN("free global") shmem_free(global);
    WHEN("comparison") shmem_long_test(block, 42, 0);
    WHEN("signal operation") shmem_putmem_signal(block, local, 8, (uint64_t *)global, 1, 42, 0);
    WHEN("lock") shmem_clear_lock(block);
    WHEN("lock twice") shmem_set_lock(block), shmem_set_lock(block);
    WHEN("root") shmem_long_broadcast(SHMEM_TEAM_WORLD, block, global, 1, n);
    WHEN("active set") shmem_barrier(0, 1, n, sync_array);
    WHEN("outside active set") shmem_barrier(0, 0, 1, sync_array);
    EXPECT(!"the end of the job");
}

/* The PEs disagree. */
SCENARIO(mismatch) {
    void *blocks[] = {shmem_malloc(8), shmem_malloc(8)};
    WHEN("sizes") shmem_malloc(64 << me);
    WHEN("sizes after a free") shmem_free(shmem_malloc(64)), shmem_malloc(64 << me);
    WHEN("blocks") shmem_free(blocks[me]);
    WHEN("lengths") shmem_long_sum_reduce(SHMEM_TEAM_WORLD, global, global, 1 + (size_t)me);
    WHEN("finalize") me ? shmem_barrier_all() : shmem_finalize();
    EXPECT(!"the end of the job");
}

BARE_SCENARIO(not_running) {
    WHEN("after") start(), shmem_long_p(global, 1, me), shmem_finalize();
    WHEN("barrier") shmem_barrier_all();
    WHEN("malloc") shmem_malloc(8);
    WHEN("my_pe") me = shmem_my_pe();
    shmem_long_p(global, 1, 0);
}
