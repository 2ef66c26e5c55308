/* Passes a token round the PEs. Each adds its number, and a signal announces the arrival.
 *
 *   oshcc ring.c -o ring && oshrun -np 4 ./ring
 */
#include <shmem.h>
#include <stdio.h>

/* Globals are symmetric: every PE has its own, which the others can reach. */
static long token;
static uint64_t arrived;

int main(void) {
    shmem_init();
    int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();

    if (me != 0) shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
    long sum = token + me;
    shmem_put_signal(&token, &sum, 1, &arrived, 1, SHMEM_SIGNAL_SET, next);

    if (me == 0) {
        shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
        printf("the numbers of %d PEs add up to %ld\n", shmem_n_pes(), token);
    }
    shmem_finalize();
}
