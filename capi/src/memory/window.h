/* How a piece of symmetric memory lies on the PEs of this host. */
#ifndef FARSIDE_WINDOW_H
#define FARSIDE_WINDOW_H

#include <stddef.h>
#include <stdint.h>

/* A window is a heap block or a segment of the program's globals. Its memory is never
 * freed, and is reused only within one arena, so a stale pointer to it is safe to follow. */
struct window {
    uintptr_t start, end; /* as the program sees it; end is zero once the block is freed */
    uintptr_t to_first;   /* added to an address, gives the copy of this host's first PE */
    size_t stride;        /* from one PE's copy to the next */
    uint64_t to_ref;      /* added to an address, gives its name in the core */
    const struct grain_map *grains;
};

/* The window of each grain of an arena. An entry is right where a live block starts, and may be stale or NULL elsewhere. */
struct grain_map {
    uintptr_t start;
    size_t count;
    const struct window **windows;
};

#endif
