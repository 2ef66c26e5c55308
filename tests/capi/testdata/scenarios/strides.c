/* Strides of either sign, and of zero in a source, against a model. All PEs draw the same patterns. */
#include "scenario.h"

enum { LENGTH = 96, MOST_BLOCKS = 8, LONGEST_BLOCK = 3, WIDEST_GAP = 3 };

static unsigned seed = 1;

static int below(int limit) { return rand_r(&seed) % limit; }

struct walk {
    ptrdiff_t first, stride;
};

/* Two walks in three touch an end of the array, where a bounds check could be off by one. */
static struct walk draw_walk(int block, int count, bool is_source) {
    int distance = is_source && below(4) == 0 ? 0 : block + below(WIDEST_GAP + 1);
    int slack = LENGTH - (count - 1) * distance - block;
    int starts[] = {0, slack, below(slack + 1)};
    int lowest = starts[below(3)];
    return below(2) ? (struct walk){lowest, distance} : (struct walk){lowest + (count - 1) * distance, -distance};
}

static int value(int pe, int round, ptrdiff_t i) { return (round * 100 + pe) * LENGTH + (int)i; }

static void fill(int *array, int round) {
    for (int i = 0; i < LENGTH; i++) array[i] = value(me, round, i);
}

static void check_round(int round, int *dest, int *source) {
    enum { PUT, GET, ALL_TO_ALL } kind = below(3);
    int block = kind == ALL_TO_ALL ? 1 : 1 + below(LONGEST_BLOCK);
    int count = kind == ALL_TO_ALL ? n : 1 + below(MOST_BLOCKS);
    struct walk to = draw_walk(block, count, false);
    struct walk from = draw_walk(block, count, true);
    int want[LENGTH];
    fill(source, round);
    fill(dest, -round);
    fill(want, -round);
    for (int k = 0; k < count; k++) {
        int sender = kind == PUT ? previous : kind == GET ? next : k;
        ptrdiff_t start = from.first + (kind == ALL_TO_ALL ? me : k) * from.stride;
        for (int i = 0; i < block; i++) want[to.first + k * to.stride + i] = value(sender, round, start + i);
    }
    shmem_barrier_all();
    int *d = dest + to.first, *s = source + from.first;
    if (kind == ALL_TO_ALL) shmem_alltoalls(SHMEM_TEAM_WORLD, d, s, to.stride, from.stride, 1);
    else if (kind == PUT && block == 1) shmem_iput(d, s, to.stride, from.stride, count, next);
    else if (kind == PUT) shmem_ibput32(d, s, to.stride, from.stride, block, count, next);
    else if (block == 1) shmem_ctx_iget32(SHMEM_CTX_DEFAULT, d, s, to.stride, from.stride, count, next);
    else shmem_ibget(d, s, to.stride, from.stride, block, count, next);
    shmem_barrier_all();
    EXPECT(memcmp(dest, want, sizeof want) == 0);
}

SCENARIO(stride_model) {
    static int globals[2][LENGTH];
    static const int constants[] = {1, 2, 3};
    int *heap[] = {shmem_malloc(sizeof globals[0]), shmem_malloc(sizeof globals[0])};
    for (int round = 1; round <= 150; round++) {
        if (round % 3 == 0) check_round(round, globals[0], globals[1]);
        else check_round(round, heap[0], heap[1]);
    }
    int back[3];
    shmem_int_iget(back, constants + 2, 1, -1, 3, next);
    EXPECT(back[0] == 3 && back[1] == 2 && back[2] == 1);
    shmem_int_ibget(back, heap[1], 0, -1, 2, 1, next); /* one block overlaps nothing */
    EXPECT(back[0] == value(next, 149, 0) && back[1] == value(next, 149, 1) && back[2] == 1);
}
