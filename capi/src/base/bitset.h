/* A set of numbers that finds the greatest member up to a given number in a
 * few steps. Each level has a bit for every word of the level below.
 *
 * One thread may change it while others search for members that stay. */
#ifndef FARSIDE_BITSET_H
#define FARSIDE_BITSET_H

#include <stddef.h>
#include <stdint.h>

enum { BITSET_LEVELS = 7 }; /* enough for 2^42 numbers */

struct bitset {
    uint64_t *levels[BITSET_LEVELS];
};

/* Lays a set of numbers below limit out in zeroed words, and returns how many it takes. */
static inline size_t bitset_lay_out(struct bitset *set, uint64_t *words, size_t limit) {
    size_t used = 0;
    for (int level = 0; level < BITSET_LEVELS; level++) {
        limit = (limit + 63) / 64;
        set->levels[level] = words ? words + used : NULL;
        used += limit;
    }
    return used;
}

static inline void bitset_add(const struct bitset *set, size_t n) {
    uint64_t old = 0;
    for (int level = 0; level < BITSET_LEVELS && !old; level++, n /= 64) {
        old = set->levels[level][n / 64];
        __atomic_store_n(&set->levels[level][n / 64], old | 1ull << n % 64, __ATOMIC_RELEASE);
    }
}

static inline void bitset_remove(const struct bitset *set, size_t n) {
    uint64_t rest = 0;
    for (int level = 0; level < BITSET_LEVELS && !rest; level++, n /= 64) {
        rest = set->levels[level][n / 64] & ~(1ull << n % 64);
        __atomic_store_n(&set->levels[level][n / 64], rest, __ATOMIC_RELAXED);
    }
}

/* Returns the greatest member that is at most n, or SIZE_MAX. */
static inline size_t bitset_floor(const struct bitset *set, size_t n) {
    int level = 0;
    uint64_t word;
    while (!(word = __atomic_load_n(&set->levels[level][n / 64], __ATOMIC_ACQUIRE) & ~0ull >> (63 - n % 64))) {
        if (n < 64) return SIZE_MAX;
        n = n / 64 - 1;
        level++;
    }
    for (n /= 64; word; word = __atomic_load_n(&set->levels[level][n], __ATOMIC_ACQUIRE)) {
        n = n * 64 + 63 - (size_t)__builtin_clzll(word);
        if (level-- == 0) return n;
    }
    return SIZE_MAX; /* the member was being removed */
}

#endif
