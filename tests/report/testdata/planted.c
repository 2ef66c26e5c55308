/* PE 1 is late for one barrier, and one line makes nearly all the calls. */
#include <shmem.h>
#include <unistd.h>

static long counter;

int main(void) {
    shmem_init();
    int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2000; i++) shmem_long_atomic_inc(&counter, next); /* hot */
        shmem_barrier_all();
        if (me == 1) usleep(250000);
        shmem_barrier_all(); /* late */
    }
    shmem_finalize();
}
