/* Random allocations with no barrier between them, against a model. */
#include "scenario.h"

#include <stdint.h>

enum { SLOTS = 48, STEPS = 500, LAPS = 4, MARKS = 5 };

/* A block has a word at each of a few places, which the previous PE has put there. */
static struct model {
    long *start, value;
    size_t words;
} blocks[SLOTS];

static size_t mark(const struct model *b, size_t i) { return (b->words - 1) * i / (MARKS - 1); }

/* Reads the next PE's copy, which that PE may have moved only just now. */
static void expect_marks(const struct model *b, size_t words) {
    for (size_t i = 0; i < MARKS; i++) EXPECT(mark(b, i) >= words || shmem_long_g(&b->start[mark(b, i)], next) == b->value + next);
}

static size_t random_words(const struct model *b) {
    if (b->start && b->words < 1 << 19 && random() % 2) return 1 + b->words * (size_t)(1 + random() % 8) / 4;
    long bits = random() % 21;
    return 1 + (size_t)random() % ((size_t)1 << bits);
}

static void step(long value) {
    struct model *b = &blocks[random() % SLOTS];
    size_t words = random_words(b), bytes = words * sizeof(long), alignment = 64;
    long choice = random() % 3;
    if (b->start && choice == 0) {
        shmem_free(b->start);
        EXPECT(!shmem_addr_accessible(b->start, next));
        b->start = NULL;
        return;
    }
    if (b->start) { /* the call completes the puts of the step before */
        EXPECT(b->start = shmem_realloc(b->start, bytes));
        expect_marks(b, words);
        b->words = words;
    } else if (choice == 0) {
        EXPECT(b->start = shmem_calloc(b->words = words, sizeof(long)));
        for (size_t i = 0; i < MARKS; i++) EXPECT(shmem_long_g(&b->start[mark(b, i)], next) == 0);
    } else {
        b->start = choice == 1 ? shmem_malloc(bytes) : shmem_align(alignment <<= random() % 12, bytes);
        b->words = words;
    }
    EXPECT(b->start && (uintptr_t)b->start % alignment == 0);
    EXPECT(shmem_addr_accessible((char *)b->start + bytes - 1, next));
    EXPECT(bytes % 64 == 0 || !shmem_addr_accessible((char *)b->start + bytes, next));
    b->value = value;
    for (size_t i = 0; i < MARKS; i++)
        if (i == 0 || mark(b, i) > mark(b, i - 1)) shmem_long_p(&b->start[mark(b, i)], value + next, next);
}

SCENARIO(heap_churn) {
    srandom((unsigned)atoi(argument));
    for (int lap = 0; lap < LAPS; lap++) {
        for (int i = 0; i < STEPS; i++) step((lap * STEPS + i + 1) * n);
        shmem_barrier_all();
        for (struct model *b = blocks; b < blocks + SLOTS; b++)
            if (b->start) expect_marks(b, b->words);
        usleep(60000); /* the free pages cool, on each PE at its own moment, so some enter Go where others do not */
    }
}

/* Neither the heap nor its records grow while the same work repeats. */
SCENARIO(heap_is_reused) {
    long *first = NULL, *block[SLOTS] = {0}, private = 0;
    for (int lap = 0; lap < 600; lap++) {
        for (int i = 0; i < STEPS; i++) {
            long **b = &block[random() % SLOTS];
            *b = shmem_realloc(*b, (size_t)(random() % 3 ? 1 + random() % 2000 : 0));
        }
        for (int i = 0; i < SLOTS; i++) shmem_free(block[i]), block[i] = NULL;
        long *whole = shmem_malloc(1 << 20);
        if (lap == 0) first = whole, private = status_field("RssAnon:");
        EXPECT(whole == first);
        shmem_free(whole);
    }
    EXPECT(status_field("RssAnon:") < private + (6 << 10)); /* Go's garbage may reach 4 MiB */
}
