/* Links starter.c. No count of that library's thread may be lost, and a thread of the program's own must sleep undisturbed. */
#include <assert.h>
#include <pthread.h>
#include <shmem.h>
#include <stdatomic.h>
#include <unistd.h>

long stop_counting(void);

/* Initialized data is copied before the ballast, which leaves time for writes to be lost. */
atomic_long counted = 1;
char ballast[4 << 20];
static atomic_bool stop;

static void *nap(void *unused) {
    while (!stop) assert(usleep(10000) == 0);
    return unused;
}

int main(void) {
    pthread_t napper;
    assert(pthread_create(&napper, NULL, nap, NULL) == 0);
    shmem_init();
    stop = 1;
    long counts = stop_counting();
    assert(pthread_join(napper, NULL) == 0 && counted == 1 + counts);
    shmem_char_p(ballast, 2, 1 - shmem_my_pe());
    shmem_barrier_all();
    assert(ballast[0] == 2 && ballast[1] == 1);
    shmem_finalize();
}
