/* Finds the window of an address by arithmetic, as a page table does.
 *
 * One table has the largest window of each granule. The others in that granule
 * are in their arena's map of grains. Entries are made at first use, so memory that
 * is never touched costs none. They are never removed: each is checked as it is read. */
#ifndef FARSIDE_ADDRESS_MAP_H
#define FARSIDE_ADDRESS_MAP_H

#include "base/state.h"

#pragma GCC visibility push(hidden)

/* Returns the window that has all the bytes at address. NULL only says that it must be searched for. */
INLINE const struct shmemx_window *mapped_window(uintptr_t address, size_t bytes) {
    const struct shmemx_window *window;
    return shmemx_find(granule_windows, address, bytes, &window) ? window : NULL;
}

/* Enters a live window for an address in it, and for those nearby. It must be good for any access to any PE. */
void map_window(const struct shmemx_window *, uintptr_t address);

#pragma GCC visibility pop

#endif
