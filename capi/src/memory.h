/* Symmetric addresses: checking them, and finding them on another PE. */
#ifndef FARSIDE_MEMORY_H
#define FARSIDE_MEMORY_H

#include "job.h"

#pragma GCC visibility push(hidden)

/* A window is a heap block or a segment of the program's globals. */
struct window {
    uintptr_t start;    /* as the program sees it */
    const size_t *size; /* becomes zero when the block is freed, which is all that invalidates a copy of this */
    char *first;        /* the copy of this host's first PE */
    size_t stride;      /* from one PE's copy to the next */
    uint64_t ref;
};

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
int address_accessible(call_t, const void *address, int pe);

/* heap.c */
bool find_block(uintptr_t address, struct window *);
/* Says why an address that is in no block is not, or returns NULL if it is not in the heap at all. */
const char *why_not_in_block(uintptr_t address);
struct window window_at(uint64_t ref, const size_t *size);
size_t file_offset_of(uint64_t ref);
void *allocate(call_t, size_t count, size_t size, size_t alignment, bool zero);
void *allocate_aligned(call_t, size_t alignment, size_t size);
void *reallocate(call_t, void *address, size_t size);
void release(call_t, void *address);
void forget_blocks(void);
bool add_arena(int index, char *all, size_t stride, size_t file_offset);
void drop_arena(int index);
void make_heap_private(void);

/* globals.c */
/* Reports whether the process has ever started a thread. Ask before the core starts its own. */
bool has_had_threads(void);
void share_globals(call_t, bool had_threads);
bool find_global(uintptr_t address, struct window *);
/* Finds a constant that the loader has written to. */
bool find_relocated(uintptr_t address, struct window *);
/* Returns how many bytes of the program's other constants start at address. */
size_t constant_bytes(uintptr_t address);

/* Says for each PE whether it runs this PE's executable. It is NULL if all do. */
extern const bool *same_executable;
INLINE bool runs_same_executable(int pe) { return !same_executable || same_executable[pe]; }

#pragma GCC visibility pop

#endif
