/* An index of the live blocks of the symmetric heap, so that an address can be checked without calling the core. */
#ifndef FARSIDE_HEAP_H
#define FARSIDE_HEAP_H

#include "base/bridge.h"
#include "base/state.h"

#pragma GCC visibility push(hidden)

/* This PE's parts of all arenas lie between these, as may other memory. */
extern uintptr_t heap_start, heap_end;
bool is_in_heap(uintptr_t address);
/* Returns the live block that has an address, or NULL. */
const struct shmemx_window *find_block(uintptr_t address);
/* A byte in any near PE's copy of the heap. Room is zero for any other. */
struct heap_byte {
    uint64_t ref;
    size_t room;
    int local_rank;
};
struct heap_byte find_in_any_copy(uintptr_t address);
/* Says why an address that is in no block is not, or returns NULL if it is not in the heap at all. */
const char *why_not_in_block(uintptr_t address);
/* Returns the window of globals whose copies lie in the heap from ref on. */
struct shmemx_window window_of_globals(uintptr_t start, size_t size, uint64_t ref);
size_t file_offset_of(uint64_t ref);
void forget_blocks(void);
bool add_arena(int index, char *all, size_t stride, size_t file_offset);
void drop_arena(int index);
void make_heap_private(void);

/* Returns the block's address, or NULL for an allocation that failed. */
void *index_block(call_t, struct block, size_t size);
/* Returns the block that starts at an address, or ends the job. */
struct block block_at(call_t, const void *address);
void unindex_block(struct block);

#pragma GCC visibility pop

#endif
