/* The heap, and what a job costs. */
#include "scenario.h"

#include <time.h>

/* Random calls, the same on every PE, against a list of the live blocks. */
enum { SLOTS = 600, STEPS = 3000 };

static struct model {
    unsigned char *start, fill;
    size_t size;
} blocks[SLOTS];

/* Under --check, these scans of the model would take most of the time. */
#define UNCHECKED __attribute__((no_sanitize_thread))

UNCHECKED static bool is_apart(const struct model *b) {
    for (const struct model *other = blocks; other < blocks + SLOTS; other++)
        if (other != b && other->start + other->size > b->start && b->start + b->size > other->start) return false;
    return true;
}

UNCHECKED static bool is_live(const unsigned char *address) {
    for (const struct model *b = blocks; b < blocks + SLOTS; b++)
        if ((uintptr_t)address - (uintptr_t)b->start < b->size) return true;
    return false;
}

static void expect_indexed(const unsigned char *start, size_t size) {
    const unsigned char *probes[] = {start - 1, start, start + size / 2, start + size - 1, start + size, start + size + 63};
    for (size_t i = 0; start && i < sizeof probes / sizeof *probes; i++) EXPECT(shmem_addr_accessible(probes[i], next) == is_live(probes[i]));
}

/* Only the ends of a large block are used. */
static size_t following(size_t i, size_t size) { return i == 100 && size > 200 ? size - 100 : i + 1; }

static void expect_filled(const struct model *b, size_t limit) {
    for (size_t i = 0; i < b->size && i < limit; i = following(i, b->size)) EXPECT(b->start[i] == (unsigned char)(b->fill + me));
}

static size_t random_size(void) {
    if (random() % 2) return (size_t)64 << random() % 3; /* alike, so that gaps are reused whole */
    long bits = random() % 50 ? random() % 14 : random() % 29;
    return 1 + (size_t)random() % ((size_t)1 << bits);
}

/* Under a limit of 12 GiB on 2 PEs, by realloc or else by free and malloc. */
SCENARIO(growing_block) {
    size_t size = 1 << 20;
    char *block = shmem_malloc(size);
    while (size < (size_t)2 << 30) {
        size += size / 100;
        if (!*argument) shmem_free(block);
        EXPECT(block = *argument ? shmem_realloc(block, size) : shmem_malloc(size));
        pass_around((long *)block + size / sizeof(long) - 1);
    }
    EXPECT(malloc((size_t)256 << 20));
    shmem_free(block);
    size_t too_much = ((size_t)13 << 30) / (size_t)shmem_team_n_pes(SHMEM_TEAM_SHARED);
    for (int i = 0; i < 150; i++) { /* each refusal unmaps an arena */
        EXPECT(!shmem_malloc(too_much) && (block = shmem_malloc((size_t)200 << 20)));
        pass_around((long *)block);
        shmem_free(block);
    }
}

SCENARIO(heap_model) {
    srandom((unsigned)atoi(argument));
    for (int step = 0; step < STEPS; step++) {
        struct model *b = &blocks[random() % SLOTS], old = *b;
        size_t size = random_size(), alignment = 16;
        long choice = random() % 3;
        expect_filled(b, SIZE_MAX);
        if (old.start && choice > 0) {
            shmem_free(b->start);
            *b = (struct model){0};
            expect_indexed(old.start, old.size);
            continue;
        }
        if (old.start) {
            b->start = shmem_realloc(b->start, size);
            expect_filled(b, size);
        } else if (choice == 0) {
            b->start = shmem_calloc(1, size);
            for (size_t i = 0; i < size; i = following(i, size)) EXPECT(b->start[i] == 0);
        } else {
            b->start = choice == 1 ? shmem_malloc(size) : shmem_align(alignment = (size_t)8 << random() % 18, size);
        }
        b->size = size, b->fill = (unsigned char)step;
        EXPECT(b->start && (uintptr_t)b->start % alignment == 0);
        EXPECT(is_apart(b));
        expect_indexed(old.start, old.size), expect_indexed(b->start, size);
        shmem_sync_all();
        for (size_t i = 0; i < size; i = following(i, size)) shmem_uchar_p(&b->start[i], (unsigned char)(b->fill + next), next);
        shmem_barrier_all();
    }
}

SCENARIO(allocation_fails) {
    long *kept = shmem_malloc(8);
    *kept = 5;
    for (int twice = 0; twice < 2; twice++) {
        if (!strcmp(argument, "malloc")) EXPECT(!shmem_malloc((size_t)1 << 50));
        if (!strcmp(argument, "largest")) EXPECT(!shmem_malloc(SIZE_MAX));
        if (!strcmp(argument, "calloc")) EXPECT(!shmem_calloc(((size_t)1 << 62) + 1, 8));
        if (!strcmp(argument, "realloc")) EXPECT(!shmem_realloc(kept, (size_t)1 << 50));
        if (!strcmp(argument, "align")) EXPECT(!shmem_align(24, 8));
        if (!strcmp(argument, "align0")) EXPECT(!shmem_align(0, 8));
    }
    EXPECT(*kept == 5);
    pass_around(kept), pass_around(shmem_malloc(100));
}

SCENARIO(gigabytes) {
    const size_t count = ((size_t)3 << 30) / sizeof(long);
    long *block = shmem_calloc(count, sizeof(long));
    EXPECT(block && block[count - 1] == 0);
    pass_around(&block[0]), pass_around(&block[count - 1]);
    EXPECT(status_field("VmHWM:") < 64 << 10);
}

SCENARIO(many_teams) {
    enum { TEAMS = 5000 };
    static shmem_team_t teams[TEAMS];
    static shmem_ctx_t contexts[TEAMS];
    static long count;
    for (int i = 0; i < TEAMS; i++) {
        EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, n - 1, -1, n, NULL, 0, &teams[i]) == 0);
        EXPECT(shmem_team_create_ctx(teams[i], 0, &contexts[i]) == 0);
    }
    for (int i = 0; i < TEAMS; i++) {
        shmem_ctx_long_atomic_inc(contexts[i], &count, 0);
        shmem_ctx_quiet(contexts[i]);
        shmem_team_sync(teams[i]);
        if (i % 2) shmem_team_destroy(teams[i]);
    }
    EXPECT(count == (me == n - 1 ? TEAMS * n : 0));
}

SCENARIO(idle_memory) {
    shmem_barrier_all();
    EXPECT(status_field("VmHWM:") < 16 << 10);
}

static double cpu_seconds(void) {
    struct timespec t;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

/* An unlocked lock is free wherever it has been moved to. */
SCENARIO(moved_locks) {
    enum { LOCKS = 8 };
    long *locks = shmem_calloc(LOCKS, sizeof *locks);
    for (size_t size = 1 << 10; size < 1 << 20; size *= 8) {
        for (int i = 0; i < LOCKS; i++) shmem_set_lock(&locks[i]), shmem_clear_lock(&locks[i]);
        EXPECT(shmem_malloc(1) && (locks = shmem_realloc(locks, size)));
        for (int turn = 0; turn < n; turn++, shmem_sync_all())
            for (int i = 0; i < LOCKS && turn == me; i++) EXPECT(shmem_test_lock(&locks[i]) == 0), shmem_clear_lock(&locks[i]);
    }
}

/* PE 0 keeps the others waiting for a second, each in another way. */
SCENARIO(waiting_is_cheap) {
    static long lock, flag;
    if (me == 0) shmem_set_lock(&lock);
    shmem_barrier_all();
    double before = cpu_seconds();
    if (me == 0) sleep(1), shmem_long_atomic_set(&flag, 1, 1), shmem_clear_lock(&lock);
    if (me == 1) shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    if (me == 2) shmem_set_lock(&lock), shmem_clear_lock(&lock);
    shmem_barrier_all();
    EXPECT(cpu_seconds() - before < 0.1);
}

#ifdef __SANITIZE_ADDRESS__
SCENARIO(overrun_global) {
    static volatile char small[10];
    EXPECT(small[9 + me] == 0);
}

static __attribute__((noinline)) void lose_memory(void) {
    for (int i = 0; i < 100; i++) *(volatile char *)malloc(77) = 1;
}

SCENARIO(leak) {
    if (me == 1) lose_memory();
}
#endif
