/* How a piece of symmetric memory lies on the PEs of this host. */
#ifndef FARSIDE_WINDOW_H
#define FARSIDE_WINDOW_H

#include <stddef.h>
#include <stdint.h>

/* A window is a heap block or a segment of the program's globals. */
struct window {
    uintptr_t start;    /* as the program sees it */
    const size_t *size; /* becomes zero when the block is freed, which is all that invalidates a copy of this */
    char *first;        /* the copy of this host's first PE */
    size_t stride;      /* from one PE's copy to the next */
    uint64_t ref;
};

#endif
