/* Mixes the calls that are inlined, on blocks that come and go, beside a sequential model that every PE keeps of all.
 * Each pair of words has one writer, so the order among PEs does not matter. All of them add to one counter. */
#include <assert.h>
#include <shmem.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PES = 8, MOST_WORDS = 20000, SLOTS = 4, EPOCHS = 40, STEPS = 200 };
enum call { P, G, PUT_PAIR, GET_PAIR, FETCH_ADD, SWAP, COMPARE_SWAP, TEST, CALLS };

static long globals[MOST_PES * 2], counter;
static long model[SLOTS][MOST_PES][MOST_WORDS], counted[MOST_PES];
static long *blocks[SLOTS] = {globals};
static size_t lengths[SLOTS] = {MOST_PES * 2};

/* The caller knows that the words hold old, and that they must then hold want. */
static void perform(enum call call, long *at, int pe, const long old[2], const long want[2]) {
    long got[2];
    switch (call) {
    case P: shmem_long_p(at, want[0], pe); break;
    case G: assert(shmem_long_g(at, pe) == old[0]); break;
    case PUT_PAIR: shmem_putmem(at, want, sizeof got, pe); break;
    case GET_PAIR:
        shmem_long_get(got, at, 2, pe);
        assert(memcmp(got, old, sizeof got) == 0);
        break;
    case FETCH_ADD: assert(shmem_long_atomic_fetch_add(at, want[0] - old[0], pe) == old[0]); break;
    case SWAP: assert(shmem_long_atomic_swap(at, want[0], pe) == old[0]); break;
    case COMPARE_SWAP: assert(shmem_long_atomic_compare_swap(at, old[0], want[0], pe) == old[0]); break;
    default: assert(pe != shmem_my_pe() || (shmem_long_test(at, SHMEM_CMP_EQ, old[0]) && !shmem_long_test(at, SHMEM_CMP_LT, old[0])));
    }
    shmem_long_atomic_inc(&counter, pe);
    shmem_quiet();
}

static void step(int actor) {
    int slot = rand() % SLOTS, pe = rand() % shmem_n_pes();
    if (!blocks[slot]) return;
    size_t index = ((size_t)rand() % (lengths[slot] / (MOST_PES * 2)) * MOST_PES + actor) * 2;
    enum call call = rand() % CALLS;
    long *words = &model[slot][pe][index], old[2] = {words[0], words[1]};
    if (call != G && call != GET_PAIR && call != TEST) words[0] = rand();
    if (call == PUT_PAIR) words[1] = rand();
    counted[pe]++;
    if (actor == shmem_my_pe()) perform(call, blocks[slot] + index, pe, old, words);
}

static void replace(int slot) {
    shmem_free(blocks[slot]);
    lengths[slot] = (1 + (size_t)rand() % (rand() % 2 ? 4 : MOST_WORDS / (MOST_PES * 2))) * MOST_PES * 2;
    blocks[slot] = shmem_calloc(lengths[slot], sizeof(long));
    memset(model[slot], 0, sizeof model[slot]);
}

int main(int argc, char **argv) {
    shmem_init();
    assert(argc == 2 && shmem_n_pes() <= MOST_PES);
    int me = shmem_my_pe();
    srand((unsigned)atoi(argv[1]));
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        replace(1 + rand() % (SLOTS - 1));
        for (int i = 0; i < STEPS; i++) step(rand() % shmem_n_pes());
        shmem_barrier_all();
        assert(counter == counted[me]);
        for (int slot = 0; slot < SLOTS; slot++) assert(!blocks[slot] || memcmp(blocks[slot], model[slot][me], lengths[slot] * sizeof(long)) == 0);
    }
    shmem_finalize();
}
