/* Filling the tables in which the direct path looks addresses up.
 *
 * Entries are made at first use, so memory that is never touched costs none. Those that point to a window are never
 * removed, as each is checked when it is read. Copies of a window go when it is freed. */
#ifndef FARSIDE_ADDRESS_MAP_H
#define FARSIDE_ADDRESS_MAP_H

#include "base/state.h"

#pragma GCC visibility push(hidden)

/* The largest window in each granule. */
extern const struct shmemx_window *granule_windows[SHMEMX_ENTRIES];

/* Returns the window that has all the bytes at address. NULL only says that it must be searched for. */
INLINE const struct shmemx_window *mapped_window(uintptr_t address, size_t bytes) {
    const struct shmemx_window *window = __atomic_load_n(&granule_windows[address / SHMEMX_GRANULE % SHMEMX_ENTRIES], __ATOMIC_ACQUIRE);
    return LIKELY(window) && shmemx_spans(window, address, bytes) ? window : shmemx_window_in_grain(DIRECT_PATH, address, bytes);
}

/* Enters a live window for an address in it, and for those nearby. It must be good for any access to any PE. */
void map_window(const struct shmemx_window *, uintptr_t address);
/* Makes a window empty. */
void close_window(struct shmemx_window *);
/* Lets other memory use the entries of a range that has no live window, and is about to be unmapped. */
void forget_range(uintptr_t start, size_t size, uintptr_t to_first);

#pragma GCC visibility pop

#endif
