/* Two PEs each write a word, call shmem_quiet, and read the other's word. One of them must see a write, however it was made. */
#include <shmem.h>
#include <stdio.h>

enum { ROUNDS = 30000 };
enum way { BY_PUT, BY_STORE, BY_POINTER, WAYS };

static struct {
    long word, padding[7];
} written[2], arrived;
static char saw[WAYS * ROUNDS];

int main(void) {
    shmem_init();
    int me = shmem_my_pe(), other = 1 - me;
    long *mine = &written[me].word;
    for (long turn = 1; turn <= WAYS * ROUNDS; turn++) {
        enum way way = (turn - 1) / ROUNDS;
        volatile long *there = shmem_ptr(mine, other);
        shmem_long_atomic_set(&arrived.word, turn, other);
        shmem_long_wait_until(&arrived.word, SHMEM_CMP_GE, turn);
        if (way == BY_PUT) shmem_long_p(mine, turn, other);
        else *(way == BY_STORE ? mine : there) = turn;
        shmem_quiet();
        saw[turn - 1] = shmem_long_g(&written[other].word, way == BY_STORE ? other : me) >= turn;
    }
    shmem_barrier_all();
    int missed = 0;
    for (int i = 0; i < WAYS * ROUNDS; i++) missed += !saw[i] && !shmem_char_g(&saw[i], other);
    printf("%d\n", missed);
    shmem_finalize();
}
