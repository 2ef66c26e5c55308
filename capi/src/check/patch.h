/* Gathering accesses without a record for each. A patch has what one site has done in one region of memory, since the thread's last segment.
 * It starts as a range. If the accesses turn out to be scattered, it gets a sheet, which has a bit for each element. */
#ifndef FARSIDE_PATCH_H
#define FARSIDE_PATCH_H

#include <stdbool.h>

#include "base/layout_generated.h"

#define PATCH_STEP static inline __attribute__((always_inline))

enum { PATCH_PLACES = 1 << 16, PATH_LENGTH = CHECK_PATH_LENGTH, CALL_STACK = 64, ACTIVE_FUNCTIONS = 256 };

/* All but the key is zero while it has no accesses. */
struct patch {
    uintptr_t key;
    uint64_t *sheet;
    union {
        uintptr_t start;
        bool allows_repeats; /* of a sheet */
    };
    uintptr_t end;
};

/* A function that is on the stack already gets no second frame, or recursion would make any number of patches and sites. */
struct call_stack {
    uintptr_t hash; /* keeps apart the patches of one function's callers */
    unsigned depth;
    struct frame {
        uintptr_t caller;
        uint32_t repeats; /* calls since that have no frame */
        uint32_t place;   /* its function's in active, or zero */
    } frames[CALL_STACK]; /* a ring */
    uint32_t active[ACTIVE_FUNCTIONS]; /* the low halves of their addresses, by a hash that is odd */
};

/* The part of a thread's log that the quick paths use. */
struct hooked_thread {
    _Alignas(64) struct patch patches[PATCH_PLACES]; /* a hash table, which is at most half full */
    struct call_stack stack;
};

/* Threads that have no log share one that has no patches. */
extern __thread struct hooked_thread *farside_check_thread __attribute__((tls_model("initial-exec"), visibility("default")));

/* An accessor is a hash of a site, and of the manner of its accesses. */
PATCH_STEP uintptr_t accessor_at(const struct hooked_thread *t, uintptr_t code, uintptr_t manner) {
    return code * 0x9e3779b97f4a7c15 + t->stack.hash + 32 * manner;
}

/* Returns the logarithm of the largest elements, up to 8 bytes, of which some bytes consist. */
PATCH_STEP unsigned shift_for(uintptr_t address, size_t size) { return (unsigned)__builtin_ctzl(address | size | 8); }

/* A word that is not aligned gets a key that no patch has. */
PATCH_STEP uintptr_t key_of(uintptr_t accessor, uintptr_t address, unsigned shift) {
    return accessor + (address & (-(uintptr_t)CHECK_REGION_SIZE | ((1 << shift) - 1))) + 8 * shift;
}

/* Returns the patch that has a key, or else the free place for it. Neighbouring regions have neighbouring places. */
PATCH_STEP struct patch *find_patch(struct hooked_thread *t, uintptr_t key) {
    /* As an index, this would take one more shift. */
    struct patch *p = (struct patch *)((char *)t->patches + (key / (CHECK_REGION_SIZE / sizeof *p) & (PATCH_PLACES - 1) * sizeof *p));
    if (__builtin_expect(p->key == key, 1)) return p;
    while (p->key && p->key != key) p = &t->patches[(size_t)(p - t->patches + (key >> 48 | 1)) % PATCH_PLACES];
    return p;
}

PATCH_STEP bool is_in_one_region(uintptr_t address, size_t size) { return size - 1 < CHECK_REGION_SIZE - address % CHECK_REGION_SIZE; }

/* Sets some bits, unless they must be new and one is not. */
PATCH_STEP bool mark(uint64_t *sheet, size_t first, size_t count, bool must_be_new) {
    uint64_t *word = sheet + first / 64;
    if (__builtin_expect(count == 1 || first % 64 + count <= 64, 1)) {
        uint64_t bits = (UINT64_MAX >> (64 - count)) << first % 64;
        if (must_be_new && *word & bits) return false;
        return *word |= bits, true;
    }
    uint64_t *last = sheet + (first + count - 1) / 64, head = UINT64_MAX << first % 64, tail = UINT64_MAX >> (-(first + count) % 64);
    uint64_t found = (*word & head) | (*last & tail);
    for (uint64_t *inner = word + 1; must_be_new && inner < last; inner++) found |= *inner;
    if (must_be_new && found) return false;
    for (*word++ |= head, *last |= tail; word < last; word++) *word = UINT64_MAX;
    return true;
}

/* Adds an access to its patch, if that needs no more. A write that stays open races with its like, so its bytes must be new. */
PATCH_STEP bool try_gather(struct hooked_thread *t, uintptr_t accessor, uintptr_t address, size_t size, bool must_be_new) {
    bool is_word = __builtin_constant_p(size) && (size == 1 || size == 2 || size == 4 || size == 8);
    if (!is_word && __builtin_expect(!is_in_one_region(address, size), 0)) return false;
    unsigned shift = shift_for(is_word ? 0 : address, size);
    struct patch *p = find_patch(t, key_of(accessor, address, shift));
    if (p->sheet) return mark(p->sheet, address % CHECK_REGION_SIZE >> shift, size >> shift, must_be_new && !p->allows_repeats);
    if (__builtin_expect(address - p->start > p->end - p->start, 0)) return false;
    if (address + size > p->end) p->end = address + size;
    return true;
}

#endif
