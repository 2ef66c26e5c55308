/* Makes calls that the tests know, at the lines that its comments name. */
#include <pthread.h>
#include <shmem.h>
#include <stdio.h>
#include <unistd.h>

static long data[1024], counter, one, total;
static int next;
static volatile int sent;

__attribute__((noinline)) static void send(long value) {
    shmem_long_p(&data[1000 - (value < 0)], value, next); /* put */
    sent++;
}

static void *add(void *unused) {
    for (int i = 0; i < 1000; i++) shmem_long_atomic_add(&counter, 1, 0); /* add */
    return unused;
}

/* Has more stack pointers than a thread remembers, and frames of many sizes. */
__attribute__((noinline)) static void descend(int depth) {
    volatile char pad[1 + depth % 3 * 16];
    pad[0] = 0;
    shmem_fence(); /* deep */
    if (depth > 1) descend(depth - 1);
    sent += pad[0];
}

int main(int count, char **arguments) {
    (void)arguments;
    shmem_init();
    int me = shmem_my_pe();
    next = (me + 1) % shmem_n_pes();
    for (int i = 0; i < 20000; i++) {
        send(i); /* always */
        if (i % 2) send(-i); /* odd */
        shmem_fence();
    }
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, add, NULL);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    long buffer[512];
    for (int i = 0; i < 10; i++) shmem_long_get(buffer, data, 512, next); /* get */
    descend(9000);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &total, &one, 1); /* sum */
    if (count > 1) printf("PE %d is process %d\n", me, getpid());
    if (me == 1) usleep(count > 1 ? 60000000 : 300000);
    shmem_barrier_all(); /* late */
    shmem_finalize();
}
