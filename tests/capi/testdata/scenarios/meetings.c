/* Collectives that must match, and waits that only look hopeless. */
#include "scenario.h"

#include <sys/stat.h>

SCENARIO(barrier_meets_sync) {
    static long word[2], sync_array[SHMEM_BARRIER_SYNC_SIZE];
    shmem_long_p(&word[0], 1, next);
    if (me % 3 == 0) shmem_barrier_all();
    if (me % 3 == 1) shmem_quiet(), shmem_team_sync(SHMEM_TEAM_WORLD);
    if (me % 3 == 2) shmem_quiet(), shmem_sync_all();
    shmem_long_p(&word[1], 2, next);
    if (me % 2) shmem_barrier(0, 0, n, sync_array);
    else shmem_quiet(), shmem_sync(0, 0, n, sync_array);
    EXPECT(word[0] == 1 && word[1] == 2);
}

SCENARIO(types_differ) {
    static long longs[1];
    static double doubles[1];
    if (me == 0) shmem_long_broadcast(SHMEM_TEAM_WORLD, longs, longs, 1, 0);
    else shmem_double_broadcast(SHMEM_TEAM_WORLD, doubles, doubles, 1, 0);
}

/* Returns the KiB in the job's memory files. */
static long shared_memory(void) {
    long total = 0;
    struct stat file;
    for (int fd = 3; fd < 64; fd++)
        if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink == 0) total += file.st_blocks / 2;
    return total;
}

enum { SYNCS = 4000, LENGTH = 40 /* enough to pass through a buffer */ };
static long syncs[2][SYNCS + SHMEM_REDUCE_SYNC_SIZE], work[LENGTH + SHMEM_REDUCE_MIN_WRKDATA_SIZE];

static void *sum_with_each_sync(void *which) {
    static long sources[2][LENGTH], sums[2][LENGTH];
    long t = (long)which;
    for (int i = 0; i < SYNCS; i++) {
        sources[t][LENGTH - 1] = i + me + t;
        shmem_long_sum_to_all(sums[t], sources[t], LENGTH, 0, 0, n, work, &syncs[t][i % 3 ? i : i % 200]);
        EXPECT(sums[t][LENGTH - 1] == n * (i + t) + n * (n - 1) / 2);
    }
    return NULL;
}

SCENARIO(many_psyncs) {
    pthread_t other;
    long before = shared_memory();
    EXPECT(pthread_create(&other, NULL, sum_with_each_sync, (void *)1) == 0);
    sum_with_each_sync(NULL);
    pthread_join(other, NULL);
    EXPECT(shared_memory() - before < 4096);
}

static long flag;

static void raise_flag(int signal) { flag = signal; }

/* A handler is all that can end these waits. */
SCENARIO(woken_by_handler) {
    timer_t timer;
    signal(SIGWINCH, raise_flag);
    EXPECT(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGWINCH}, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 14}, NULL);
    if (me == 0) shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
}

SCENARIO(forsaken) {
    if (me == 0) shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
}
