/* Where memory is for the checker, and which of it the hooks watch. */
#ifndef FARSIDE_WHEREABOUTS_H
#define FARSIDE_WHEREABOUTS_H

#include "check/log.h"

#pragma GCC visibility push(hidden)

/* Some bytes are symmetric if room is not zero. */
struct whereabouts {
    uint64_t ref;
    size_t room;
    int owner;
};

struct whereabouts whereabouts_of(uintptr_t address);
/* Returns how far it is from a private address to the next globals. Arenas start where a region does. */
size_t private_room(uintptr_t address);
void watch_range(uintptr_t start, size_t size, enum watch);
/* Watches a symmetric range, and the copies of it that shmem_ptr gives. */
void watch_copies(uintptr_t start, size_t size);

#pragma GCC visibility pop

#endif
