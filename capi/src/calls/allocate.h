/* shmem_malloc and its relatives. */
#ifndef FARSIDE_ALLOCATE_H
#define FARSIDE_ALLOCATE_H

#include "base/bridge.h"

#pragma GCC visibility push(hidden)

void *allocate(call_t, size_t count, size_t size, size_t alignment, bool zero);
void *allocate_aligned(call_t, size_t alignment, size_t size);
void *reallocate(call_t, void *address, size_t size);
void release(call_t, void *address);

#pragma GCC visibility pop

#endif
