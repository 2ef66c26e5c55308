/* Symmetric addresses: checking them, and finding them on another PE. */
#ifndef FARSIDE_LOCATE_H
#define FARSIDE_LOCATE_H

#include "base/failure.h"
#include "memory/window.h"

#pragma GCC visibility push(hidden)

/* The window that this thread used last. */
extern THREAD_LOCAL struct window recent;

/* Reports whether the bytes at address on a PE can be loaded and stored, and
 * sets *at to them. False only says that the slow way must be taken. */
INLINE bool reach(const void *address, size_t bytes, int pe, char **at) {
    size_t offset = (uintptr_t)address - recent.start, size = __atomic_load_n(recent.size, __ATOMIC_RELAXED);
    unsigned local_rank = (unsigned)pe - job.info.first_near;
    *at = (char *)((uintptr_t)recent.first + local_rank * recent.stride + offset);
    return LIKELY(offset < size && bytes <= size - offset && local_rank < job.direct_pes);
}

/* Where some symmetric bytes are. */
struct location {
    char *at;    /* on the PE asked for, or NULL if that is on another host */
    size_t room; /* from there to the end of the block */
    uint64_t ref;
    bool direct; /* at may be used; otherwise the transport takes ref */
};

enum access { READ, WRITE };

/* Finds the bytes at address on a PE. It ends the job unless they are all
 * symmetric. Name is the argument that the address came in. */
struct location locate(call_t, const char *name, const void *address, size_t bytes, int pe, enum access);
/* Is locate for one byte, and returns a location with no room instead of failing. */
struct location try_locate(const void *address, int pe, enum access);
void require_aligned(call_t, const char *name, const void *address, size_t alignment);
void *pointer_on(call_t, const void *address, int pe);
int pe_accessible(call_t, int pe);
int address_accessible(call_t, const void *address, int pe);

#pragma GCC visibility pop

#endif
