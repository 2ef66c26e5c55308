/* The core's allocator, translated from internal/host/heap, and the instructions that it is written with. */
#ifndef FARSIDE_ALLOCATOR_H
#define FARSIDE_ALLOCATOR_H

#include <stdint.h>

#include "base/compiler.h"

INLINE int64_t heap_highest_bit(uint64_t word) { return 63 - __builtin_clzll(word); }
INLINE int64_t heap_lowest_bit(uint64_t word) { return __builtin_ctzll(word); }
INLINE int64_t heap_load(const int64_t *word) { return __atomic_load_n(word, __ATOMIC_SEQ_CST); }
INLINE uint64_t heap_load_bits(const uint64_t *word) { return __atomic_load_n(word, __ATOMIC_SEQ_CST); }
INLINE void heap_set_bits(uint64_t *word, uint64_t mask) { __atomic_fetch_or(word, mask, __ATOMIC_SEQ_CST); }
INLINE uint64_t heap_clear_bits(uint64_t *word, uint64_t mask) { return __atomic_fetch_and(word, ~mask, __ATOMIC_SEQ_CST); }

struct heap_extent;
INLINE void heap_link(struct heap_extent **field, struct heap_extent *to) { *field = to; }

#include "allocator_generated.h"

#endif
