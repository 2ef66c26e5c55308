/* The program's own loads and stores, and where memory is for the checker. */
#ifndef FARSIDE_ACCESSES_H
#define FARSIDE_ACCESSES_H

#include "check/log.h"

#pragma GCC visibility push(hidden)

/* Some bytes are symmetric if room is not zero. */
struct whereabouts {
    uint64_t ref;
    size_t room;
    int owner;
};

struct whereabouts whereabouts_of(uintptr_t address);
void watch_range(uintptr_t start, size_t size, enum watch);
/* Watches a symmetric range, and the copies of it that shmem_ptr gives. */
void watch_copies(uintptr_t start, size_t size);

/* Moves the slots into the track. */
void flush_slots(struct log *);
/* Adds an access to its slot. */
void gather(struct log *, uintptr_t address, size_t size, int kind, uintptr_t code);

#pragma GCC visibility pop

#endif
