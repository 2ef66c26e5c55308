/* The direct path: checking a symmetric address, and then loading or storing a PE's copy of it.
 * The library uses it, and so do the calls that shmem.h inlines. Programs must not name anything here. */
#ifndef SHMEMX_DIRECT_H
#define SHMEMX_DIRECT_H

#include <stddef.h>
#include <stdint.h>

/* Programs have this file compiled in. So raise this number with any change to what it reads, or to what that means. */
#define SHMEMX_LAYOUT 0

/* The library's array shmemx_states has a place for each layout. All but its own are zero, which closes the path.
 * The table of granules follows the array. */
#define SHMEMX_LAYOUTS 16
#define SHMEMX_STATE_SIZE 256

#define SHMEMX_STEP extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __no_instrument_function__))
#define SHMEMX_LIKELY(x) __builtin_expect(!!(x), 1)
#define SHMEMX_UNLIKELY(x) __builtin_expect(!!(x), 0)

/* Addresses that are a multiple of 64 GiB apart share a granule's entry, which only costs time. */
#define SHMEMX_GRANULE (64 << 10)
#define SHMEMX_GRANULES (1 << 20)
#define SHMEMX_GRAIN 64
#define SHMEMX_DOORBELL_STRIDE 256
#define SHMEMX_WORLD_CONTEXTS 256
#define SHMEMX_SMALL_BYTES 64

enum { SHMEMX_LOAD, SHMEMX_SWAP, SHMEMX_COMPARE_SWAP, SHMEMX_ADD, SHMEMX_AND, SHMEMX_OR, SHMEMX_XOR };

/* A window is a heap block or a segment of the program's globals. Its memory is never freed, and is reused only
 * within one arena. So a stale pointer to it is safe to follow, also while another thread fills it in again. */
struct shmemx_window {
    uintptr_t start, end; /* as the program sees it; end is zero once the block is freed */
    uintptr_t to_first;   /* added to an address, gives the copy of this host's first PE */
    size_t stride;        /* from one PE's copy to the next */
    uint64_t to_ref;      /* added to an address, gives its name in the core */
    const struct shmemx_grains *grains;
};

/* The window of each grain of an arena. An entry is right where a live block starts, and may be stale or null elsewhere. */
struct shmemx_grains {
    uintptr_t start;
    size_t count;
    const struct shmemx_window **windows;
};

/* Only the library writes this, apart from the tools that attach to its probes. */
struct shmemx_state {
    /* Subtracted from a PE's number as one word, this gives its local rank, or one that is far too large if anyone observes. */
    union {
        uint64_t word;
        struct {
            uint32_t first_near;
            uint16_t probes; /* the semaphore of every probe */
            uint8_t trace, check : 1, profiler : 1;
        } parts;
    } gate;
    uint64_t direct_pes; /* so many PEs from first_near on can be loaded and stored */
    /* These, like direct_pes, are zero unless the job is running. */
    int rank, size;
    uint8_t all_direct, keeps_order;
    unsigned poll_mask;    /* the core is told of a failed test if their count has none of these bits, */
    const uint32_t *asked; /* or if this is not zero */
    const uintptr_t *world_contexts; /* the handles of some contexts of the world, each at its remainder */
    char *doorbells;
    void (*ring)(uint32_t *);
};

/* What a call starts from. A processor overlaps fewer cache misses for each load on the way from here to the data. */
struct shmemx_path {
    const struct shmemx_state *state;
    const struct shmemx_window *const *granules; /* the largest window in each */
    uint64_t gate;
};

/* How many of this thread's tests have failed in a row. */
extern __thread unsigned shmemx_failed_polls __attribute__((__tls_model__("initial-exec"), __visibility__("default")));

SHMEMX_STEP int shmemx_spans(const struct shmemx_window *window, uintptr_t address, size_t bytes) {
    /* The signed comparisons keep the sum from overflowing. */
    return SHMEMX_LIKELY((intptr_t)bytes > 0) && SHMEMX_LIKELY((intptr_t)address >= (intptr_t)window->start) &&
           SHMEMX_LIKELY(address + bytes <= window->end);
}

/* Finds the window that has all the bytes at address, as a page table would. Failure only says that it must be searched for. */
SHMEMX_STEP int shmemx_find(const struct shmemx_window *const *granules, uintptr_t address, size_t bytes, const struct shmemx_window **found) {
    const struct shmemx_window *window = __atomic_load_n(&granules[address / SHMEMX_GRANULE % SHMEMX_GRANULES], __ATOMIC_ACQUIRE);
    if (SHMEMX_UNLIKELY(!window)) return 0;
    if (SHMEMX_UNLIKELY(!shmemx_spans(window, address, bytes))) {
        size_t grain = (address - window->grains->start) / SHMEMX_GRAIN;
        if (SHMEMX_UNLIKELY(grain >= window->grains->count)) return 0;
        window = __atomic_load_n(&window->grains->windows[grain], __ATOMIC_ACQUIRE);
        if (SHMEMX_UNLIKELY(!window) || SHMEMX_UNLIKELY(!shmemx_spans(window, address, bytes))) return 0;
    }
    *found = window;
    return 1;
}

SHMEMX_STEP char *shmemx_copy_at(const struct shmemx_window *window, uintptr_t address, size_t local_rank) {
    return (char *)(address + window->to_first + local_rank * window->stride);
}

/* Reports whether the bytes at address on a PE can be loaded and stored, and sets *at to them. */
SHMEMX_STEP int shmemx_reach(struct shmemx_path path, const void *address, size_t bytes, int pe, char **at) {
    const struct shmemx_window *window;
    uint64_t local_rank = (unsigned)pe - path.gate;
    if (SHMEMX_UNLIKELY(local_rank >= path.state->direct_pes) || !shmemx_find(path.granules, (uintptr_t)address, bytes, &window)) return 0;
    *at = shmemx_copy_at(window, (uintptr_t)address, local_rank);
    return 1;
}

SHMEMX_STEP int shmemx_is_unobserved(struct shmemx_path path) { return SHMEMX_LIKELY(path.gate >> 32 == 0); }

/* Reports whether a context, other than the default one, is known to number PEs as the job does. */
SHMEMX_STEP int shmemx_is_of_world(struct shmemx_path path, uintptr_t context) {
    return SHMEMX_LIKELY(path.state->world_contexts) && SHMEMX_LIKELY(path.state->world_contexts[context % SHMEMX_WORLD_CONTEXTS] == context);
}

/* A word of 1, 2, 4 or 8 bytes is moved with one load and one store. memcpy may
 * store it twice, which raises a flag again that its waiter has just reset. */
typedef volatile uint16_t __attribute__((__aligned__(1), __may_alias__)) shmemx_word16;
typedef volatile uint32_t __attribute__((__aligned__(1), __may_alias__)) shmemx_word32;
typedef volatile uint64_t __attribute__((__aligned__(1), __may_alias__)) shmemx_word64;

SHMEMX_STEP int shmemx_is_word(size_t bytes) { return bytes == 8 || bytes == 4 || bytes == 2 || bytes == 1; }

SHMEMX_STEP uint64_t shmemx_load_word(const void *at, size_t bytes) {
    if (bytes == 8) return *(const shmemx_word64 *)at;
    if (bytes == 4) return *(const shmemx_word32 *)at;
    if (bytes == 2) return *(const shmemx_word16 *)at;
    return *(const volatile unsigned char *)at;
}

SHMEMX_STEP void shmemx_store_word(void *at, uint64_t bits, size_t bytes) {
    if (bytes == 8) *(shmemx_word64 *)at = bits;
    else if (bytes == 4) *(shmemx_word32 *)at = (uint32_t)bits;
    else if (bytes == 2) *(shmemx_word16 *)at = (uint16_t)bits;
    else *(volatile unsigned char *)at = (unsigned char)bits;
}

/* These two are for the caller's own values, which can then stay in registers. Their width is a constant. */
SHMEMX_STEP uint64_t shmemx_bits_of(const void *value, size_t width) {
    uint8_t bits8;
    uint16_t bits16;
    uint32_t bits32;
    uint64_t bits;
    if (width == 1) return __builtin_memcpy(&bits8, value, 1), bits8;
    if (width == 2) return __builtin_memcpy(&bits16, value, 2), bits16;
    if (width == 4) return __builtin_memcpy(&bits32, value, 4), bits32;
    return __builtin_memcpy(&bits, value, 8), bits;
}

SHMEMX_STEP void shmemx_assign(void *value, uint64_t bits, size_t width) { __builtin_memcpy(value, &bits, width); }

/* Unlike memmove, this needs no call. */
SHMEMX_STEP void shmemx_move_small(void *dest, const void *source, size_t bytes) {
    char buffer[SHMEMX_SMALL_BYTES];
    __builtin_memcpy(buffer, source, bytes);
    __builtin_memcpy(dest, buffer, bytes);
}

SHMEMX_STEP void shmemx_full_fence(void) {
#ifdef __x86_64__
    /* Cheaper than MFENCE, and at the red zone's far end: spills rarely reach it, and memcheck forbids what is below. */
    __asm__ __volatile__("{lock orl $0, -128(%%rsp)|lock or dword ptr [rsp-128], 0}" : : : "memory", "cc");
#else
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

#define SHMEMX_APPLY(name, type)                                                                                \
    SHMEMX_STEP uint64_t name(type *word, int op, type operand, type expected) {                                \
        switch (op) {                                                                                           \
        case SHMEMX_LOAD: return __atomic_load_n(word, __ATOMIC_SEQ_CST);                                       \
        case SHMEMX_SWAP: return __atomic_exchange_n(word, operand, __ATOMIC_SEQ_CST);                          \
        case SHMEMX_ADD: return __atomic_fetch_add(word, operand, __ATOMIC_SEQ_CST);                            \
        case SHMEMX_AND: return __atomic_fetch_and(word, operand, __ATOMIC_SEQ_CST);                            \
        case SHMEMX_OR: return __atomic_fetch_or(word, operand, __ATOMIC_SEQ_CST);                              \
        case SHMEMX_XOR: return __atomic_fetch_xor(word, operand, __ATOMIC_SEQ_CST);                            \
        case SHMEMX_COMPARE_SWAP: return __sync_val_compare_and_swap(word, expected, operand);                  \
        default: __builtin_trap();                                                                              \
        }                                                                                                       \
    }
SHMEMX_APPLY(shmemx_apply32, uint32_t)
SHMEMX_APPLY(shmemx_apply64, uint64_t)

/* Performs an atomic operation on a PE's word at hand, and wakes that PE if it sleeps in a wait. */
SHMEMX_STEP uint64_t shmemx_apply(struct shmemx_path path, void *at, size_t width, int pe, int op, uint64_t operand, uint64_t expected) {
    uint64_t old = width == 4 ? shmemx_apply32((uint32_t *)at, op, (uint32_t)operand, (uint32_t)expected) : shmemx_apply64((uint64_t *)at, op, operand, expected);
    if (op != SHMEMX_LOAD) {
        uint32_t *doorbell = (uint32_t *)(void *)(path.state->doorbells + (size_t)(unsigned)pe * SHMEMX_DOORBELL_STRIDE);
        if (SHMEMX_UNLIKELY(__atomic_load_n(doorbell, __ATOMIC_SEQ_CST) & 1)) path.state->ring(doorbell);
    }
    return old;
}

/* Comparisons are numbered as SHMEM_CMP_EQ, NE, GT, GE, LT and LE. */
SHMEMX_STEP int shmemx_is_comparison(int cmp) { return SHMEMX_LIKELY((unsigned)cmp < 6); }

SHMEMX_STEP int shmemx_compares(uint64_t bits, int cmp, uint64_t value, size_t width, int is_signed) {
    /* These sort as the integers do. */
    uint64_t flip = (uint64_t)is_signed << 63, left = bits << (64 - 8 * width) ^ flip, right = value << (64 - 8 * width) ^ flip;
    if (__builtin_constant_p(cmp))
        return cmp == 0 ? left == right : cmp == 1 ? left != right : cmp == 2 ? left > right : cmp == 3 ? left >= right : cmp == 4 ? left < right : left <= right;
    /* A table spares the jumps. Each comparison has an octal digit, whose bits stand for less, equal and greater. */
    return 0316452 >> (3 * cmp + (left >= right) + (left > right)) & 1;
}

SHMEMX_STEP uint64_t shmemx_acquire(const void *at, size_t width) {
    if (width == 2) return __atomic_load_n((const uint16_t *)at, __ATOMIC_ACQUIRE);
    if (width == 4) return __atomic_load_n((const uint32_t *)at, __ATOMIC_ACQUIRE);
    return __atomic_load_n((const uint64_t *)at, __ATOMIC_ACQUIRE);
}

SHMEMX_STEP int shmemx_must_tell_core(struct shmemx_path path, unsigned failures) {
    return SHMEMX_UNLIKELY((failures & path.state->poll_mask) == 0) || SHMEMX_UNLIKELY(__atomic_load_n(path.state->asked, __ATOMIC_RELAXED));
}

/* Each of the following does the whole of a call, or does nothing and reports false. Sizes and widths are constants. */

SHMEMX_STEP int shmemx_try_put(struct shmemx_path path, void *dest, const void *source, size_t bytes, int pe) {
    char *at;
    if (SHMEMX_UNLIKELY(!source) || !shmemx_reach(path, dest, bytes, pe, &at)) return 0;
    if (shmemx_is_word(bytes)) shmemx_store_word(at, shmemx_bits_of(source, bytes), bytes);
    else shmemx_move_small(at, source, bytes);
    return 1;
}

SHMEMX_STEP int shmemx_try_get(struct shmemx_path path, void *dest, const void *source, size_t bytes, int pe) {
    char *at;
    if (SHMEMX_UNLIKELY(!dest) || !shmemx_reach(path, source, bytes, pe, &at)) return 0;
    if (shmemx_is_word(bytes)) shmemx_assign(dest, shmemx_load_word(at, bytes), bytes);
    else shmemx_move_small(dest, at, bytes);
    return 1;
}

SHMEMX_STEP int shmemx_try_atomic(struct shmemx_path path, void *result, const void *address, size_t width, int op,
                                  uint64_t operand, uint64_t expected, int pe) {
    char *at;
    if (SHMEMX_UNLIKELY(!result) || SHMEMX_UNLIKELY((uintptr_t)address % width != 0) || !shmemx_reach(path, address, width, pe, &at)) return 0;
    shmemx_assign(result, shmemx_apply(path, at, width, pe, op, operand, expected), width);
    return 1;
}

/* Reads one of this PE's symmetric words. */
SHMEMX_STEP int shmemx_try_read(struct shmemx_path path, uint64_t *seen, const void *ivar, size_t width) {
    const struct shmemx_window *window;
    if (!shmemx_is_unobserved(path) || SHMEMX_UNLIKELY(!path.state->direct_pes) || SHMEMX_UNLIKELY((uintptr_t)ivar % width != 0) ||
        !shmemx_find(path.granules, (uintptr_t)ivar, width, &window))
        return 0;
    *seen = shmemx_acquire(ivar, width);
    return 1;
}

/* Succeeds if there is no need to wait. */
SHMEMX_STEP int shmemx_try_wait(struct shmemx_path path, uint64_t *seen, const void *ivar, size_t width, int is_signed,
                                int cmp, uint64_t value) {
    return shmemx_is_comparison(cmp) && shmemx_try_read(path, seen, ivar, width) && shmemx_compares(*seen, cmp, value, width, is_signed);
}

SHMEMX_STEP int shmemx_try_test(struct shmemx_path path, int *result, const void *ivar, size_t width, int is_signed,
                                int cmp, uint64_t value) {
    uint64_t seen;
    unsigned failures = 0;
    if (!shmemx_is_comparison(cmp) || !shmemx_try_read(path, &seen, ivar, width)) return 0;
    *result = shmemx_compares(seen, cmp, value, width, is_signed);
    if (!*result && shmemx_must_tell_core(path, failures = shmemx_failed_polls + 1)) return 0;
    shmemx_failed_polls = failures;
    return 1;
}

SHMEMX_STEP int shmemx_try_fence(struct shmemx_path path) {
    if (!shmemx_is_unobserved(path) || SHMEMX_UNLIKELY(!path.state->keeps_order)) return 0;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return 1;
}

/* A quiet also completes the program's own stores to symmetric memory. No library sees those, so the fence cannot be left out. */
SHMEMX_STEP int shmemx_try_quiet(struct shmemx_path path) {
    if (!shmemx_is_unobserved(path) || SHMEMX_UNLIKELY(!path.state->all_direct)) return 0;
    shmemx_full_fence();
    return 1;
}

#endif
