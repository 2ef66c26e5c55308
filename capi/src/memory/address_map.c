#include "memory/address_map.h"

#include <sys/mman.h>

/* So many bytes of a window get their grains entered at once. */
enum { NEIGHBOURHOOD = 4 << 10 };

/* A huge page for each of the few entries in use would double a PE's memory. */
__attribute__((constructor)) static void keep_table_sparse(void) {
    madvise((void *)(((uintptr_t)granule_windows + SHMEMX_GRANULE - 1) & -SHMEMX_GRANULE), sizeof granule_windows - SHMEMX_GRANULE, MADV_NOHUGEPAGE);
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

void map_window(const struct shmemx_window *window, uintptr_t address) {
    const struct shmemx_window **entry = &granule_windows[address / SHMEMX_GRANULE % SHMEMX_GRANULES], *holder = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
    const struct shmemx_grains *grains = window->grains;
    if (holder == window) return;
    if (!holder || holder->grains != grains || share_of_granule(holder, address) < share_of_granule(window, address)) {
        __atomic_store_n(entry, window, __ATOMIC_RELEASE);
        return;
    }
    struct range part = part_near(window, address, NEIGHBOURHOOD);
    for (uintptr_t a = part.start; grains->count > 0 && a < part.end; a += HEAP_GRAIN)
        __atomic_store_n(&grains->windows[(a - grains->start) / HEAP_GRAIN], window, __ATOMIC_RELEASE);
}
