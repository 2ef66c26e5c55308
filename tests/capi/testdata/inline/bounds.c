/* Allocates, resizes and frees at random, beside a model. The inlined path must admit no byte outside a live block,
 * and whatever it admits must be the right PE's. This asks the path itself, as a call that it refuses ends the job. */
#include <assert.h>
#include <shmem.h>
#include <stdlib.h>

enum { SLOTS = 24, STEPS = 3000, MARGIN = 70 };

static struct block {
    char *start;
    size_t size;
} blocks[SLOTS];

static size_t any_size(void) { return 1 + (size_t)rand() % ((size_t)4 << rand() % 18); }

static int is_live(const char *address, size_t bytes) {
    for (const struct block *b = blocks; b < blocks + SLOTS; b++)
        if (b->start && address >= b->start && address + bytes <= b->start + b->size) return 1;
    return 0;
}

/* Returns how many accesses around an address are admitted. */
static long probe_around(const char *middle, int pe) {
    static const size_t sizes[] = {1, 2, 4, 8, 9, 16, 64};
    long admitted = 0;
    for (const char *address = middle - MARGIN; address < middle + MARGIN; address++) {
        for (const size_t *bytes = sizes; bytes < sizes + sizeof sizes / sizeof *sizes; bytes++) {
            char *at;
            if (!shmemx_reach(shmemx_find_path(), address, *bytes, pe, &at)) continue;
            assert(is_live(address, *bytes) && at == shmem_ptr(address, pe));
            admitted++;
        }
    }
    return admitted;
}

int main(void) {
    shmem_init();
    long admitted = 0;
    srand(1);
    for (int step = 0; step < STEPS; step++) {
        int next = (shmem_my_pe() + step) % shmem_n_pes();
        struct block *b = &blocks[rand() % SLOTS], old = *b;
        b->size = rand() % 3 ? any_size() : 0;
        b->start = shmem_realloc(b->start, b->size);
        const struct block *used = &blocks[rand() % SLOTS];
        size_t offsets[] = {0, used->size / 2, used->size - 1};
        for (int i = 0; used->start && i < 3; i++) {
            char mark = (char)step;
            const char *near = shmem_ptr(used->start + offsets[i], next);
            shmem_char_p(used->start + offsets[i], mark, next);
            assert(!near || *near == mark);
        }
        const struct block *probed[] = {&old, b, used};
        for (int i = 0; i < 3; i++)
            for (int half = 0; probed[i]->start && half <= 2; half++) admitted += probe_around(probed[i]->start + probed[i]->size * half / 2, next);
    }
    /* Only PE 0's host inlines. */
    assert(shmem_ptr(blocks, 0) ? admitted > STEPS * MARGIN : admitted == 0);
    shmem_finalize();
}
