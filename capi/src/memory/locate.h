/* Symmetric addresses: checking them, and finding them on another PE. */
#ifndef FARSIDE_LOCATE_H
#define FARSIDE_LOCATE_H

#include "base/failure.h"
#include "memory/address_map.h"
#include "memory/heap.h"
#include "memory/segments.h"

#pragma GCC visibility push(hidden)

/* Reports whether the bytes at address on a PE can be loaded and stored, and
 * sets *at to them. False only says that the slow way must be taken. */
INLINE bool reach(const void *address, size_t bytes, int pe, char **at) { return shmemx_reach(DIRECT_PATH, address, bytes, pe, at); }

INLINE bool reach_word(const void *address, size_t width, int pe, char **at) {
    return LIKELY((uintptr_t)address % width == 0) && reach(address, width, pe, at);
}

/* Where some symmetric bytes are. */
struct location {
    char *at;    /* on the PE asked for, or NULL if that is on another host */
    size_t room; /* from there to the end of the block */
    uint64_t ref;
    bool direct; /* at may be used; otherwise the transport takes ref */
};

enum access { READ, WRITE };

/* The bytes that lie before an address, and those from there on. Their sum does not overflow. */
struct extent {
    size_t before, after;
};

/* Finds the bytes at address on a PE. It ends the job unless they are all
 * symmetric. Name is the argument that the address came in. */
struct location locate(call_t, const char *name, const void *address, size_t bytes, int pe, enum access);
/* Is locate for bytes on both sides of the address. */
struct location locate_around(call_t, const char *name, const void *address, struct extent, int pe, enum access);
/* Is locate for a caller that needs the room. The address map may be wrong about that while another thread allocates. */
struct location search(call_t, const char *name, const void *address, size_t bytes, int pe, enum access);
/* Is search for one byte, and returns a location with no room instead of failing. */
struct location try_locate(const void *address, int pe, enum access);
void require_aligned(call_t, const char *name, const void *address, size_t alignment);
int pe_accessible(call_t, int pe);
int is_symmetric_slowly(const void *address, int pe);
void *pointer_slowly(call_t, const void *address, int pe);

INLINE int address_accessible(call_t call, const void *address, int pe) {
    uintptr_t a = (uintptr_t)address;
    require_running(call);
    if (UNLIKELY((unsigned)pe >= (unsigned)job.info.size)) return 0;
    if ((a < heap_start || a >= heap_end) && !is_in_image(a)) return 0;
    return mapped_window(a, 1) ? 1 : is_symmetric_slowly(address, pe);
}

INLINE void *pointer_on(call_t call, const void *address, int pe) {
    char *at;
    if (!reach(address, 1, pe, &at)) return pointer_slowly(call, address, pe);
    return pe == job.info.rank ? (void *)(uintptr_t)address : at;
}

#pragma GCC visibility pop

#endif
