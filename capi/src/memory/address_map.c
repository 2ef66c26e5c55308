#include "memory/address_map.h"

#include <sys/mman.h>

/* So many bytes of a window get their grains entered at once. */
enum { NEIGHBOURHOOD = 4 << 10 };

const struct shmemx_window *granule_windows[SHMEMX_ENTRIES];

static void keep_sparse(void *table, size_t size) {
    madvise((void *)(((uintptr_t)table + SHMEMX_GRANULE - 1) & -SHMEMX_GRANULE), size - SHMEMX_GRANULE, MADV_NOHUGEPAGE);
}

/* A huge page for each of the few entries in use would double a PE's memory. */
__attribute__((constructor)) static void keep_tables_sparse(void) {
    keep_sparse(granule_windows, sizeof granule_windows);
    keep_sparse(&tables, sizeof tables);
}

struct range {
    uintptr_t start, end;
};

/* Returns the part of a window that is in the aligned unit around address. */
static struct range part_near(const struct shmemx_window *window, uintptr_t address, size_t unit) {
    uintptr_t start = __atomic_load_n(&window->start, __ATOMIC_RELAXED), end = __atomic_load_n(&window->end, __ATOMIC_RELAXED);
    uintptr_t low = address & -unit, high = low + unit;
    return (struct range){start > low ? start : low, end < high ? end : high};
}

static size_t share_of_granule(const struct shmemx_window *window, uintptr_t address) {
    struct range part = part_near(window, address, SHMEMX_GRANULE);
    return part.end > part.start ? part.end - part.start : 0;
}

static void enter_grain(const struct shmemx_window *window, uintptr_t address) {
    __atomic_store_n(&tables.grains[address / SHMEMX_GRAIN % SHMEMX_ENTRIES], window, __ATOMIC_RELEASE);
}

static void enter_grains(const struct shmemx_window *window, uintptr_t address) {
    const struct shmemx_window *rival = __atomic_load_n(&tables.grains[address / SHMEMX_GRAIN % SHMEMX_ENTRIES], __ATOMIC_ACQUIRE);
    /* Windows that share entries would otherwise keep driving each other out wholesale. */
    bool is_contested = rival && rival->end && share_of_granule(rival, address) == 0;
    struct range part = part_near(window, address, is_contested ? SHMEMX_GRAIN : NEIGHBOURHOOD);
    for (uintptr_t a = part.start & -SHMEMX_GRAIN; a < part.end; a += SHMEMX_GRAIN) enter_grain(window, a);
}

/* A reader may mix the old bounds with the new, but it must never get another arena's distances. So those are set once. */
static void copy_window(struct shmemx_window *window, uintptr_t granule) {
    struct shmemx_granule *copy = &tables.granules[granule % SHMEMX_ENTRIES];
    size_t size = window->end - window->start;
    if (!window->lowest_granule || granule < window->lowest_granule) window->lowest_granule = granule;
    if (granule > window->highest_granule) window->highest_granule = granule;
    if (size < 8 || !window->end || (copy->stride && (copy->stride != window->stride || copy->to_first != window->to_first))) return;
    __atomic_store_n(&copy->span, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&copy->last, window->end - 8, __ATOMIC_RELEASE);
    copy->to_first = window->to_first;
    copy->stride = window->stride;
    __atomic_store_n(&copy->span, size - 7, __ATOMIC_RELEASE); /* pairs with shmemx_covers */
}

void map_window(const struct shmemx_window *window, uintptr_t address) {
    /* Nobody waits for this, as a signal handler could not. The next access tries again. */
    static bool is_copying;
    uintptr_t granule = address / SHMEMX_GRANULE;
    const struct shmemx_window **entry = &granule_windows[granule % SHMEMX_ENTRIES], *holder = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
    if (holder == window) return;
    if (holder && share_of_granule(holder, address) >= share_of_granule(window, address)) {
        enter_grains(window, address);
    } else if (!__atomic_test_and_set(&is_copying, __ATOMIC_ACQUIRE)) {
        __atomic_store_n(entry, window, __ATOMIC_SEQ_CST);
        copy_window((struct shmemx_window *)(uintptr_t)window, granule);
        __atomic_clear(&is_copying, __ATOMIC_RELEASE);
        /* A copy lacks the last 7 bytes. */
        enter_grain(window, window->end - 1);
        if (window->end - window->start >= 7) enter_grain(window, window->end - 7);
    }
}

static size_t at_most_a_table(size_t granules) { return granules < SHMEMX_ENTRIES ? granules : SHMEMX_ENTRIES; }

void close_window(struct shmemx_window *window) {
    size_t count = window->lowest_granule ? at_most_a_table(window->highest_granule - window->lowest_granule + 1) : 0;
    for (size_t i = 0; i < count; i++) {
        size_t entry = (window->lowest_granule + i) % SHMEMX_ENTRIES;
        bool is_copied = __atomic_load_n(&tables.granules[entry].last, __ATOMIC_RELAXED) == window->end - 8;
        /* If another thread has just put its own window here, this order makes it enter that again. */
        if (is_copied) __atomic_store_n(&tables.granules[entry].span, 0, __ATOMIC_RELAXED);
        if (is_copied || granule_windows[entry] == window) __atomic_store_n(&granule_windows[entry], NULL, __ATOMIC_RELEASE);
    }
    window->lowest_granule = window->highest_granule = 0;
    __atomic_store_n(&window->end, 0, __ATOMIC_RELAXED);
}

void forget_range(uintptr_t start, size_t size, uintptr_t to_first) {
    for (size_t i = 0; i < at_most_a_table(size / SHMEMX_GRANULE + 2); i++) {
        struct shmemx_granule *copy = &tables.granules[(start / SHMEMX_GRANULE + i) % SHMEMX_ENTRIES];
        if (copy->stride && copy->to_first == to_first && copy->last - start < size) *copy = (struct shmemx_granule){0};
    }
}
