/* The direct path: checking a symmetric address, and then loading or storing a PE's copy of it.
 * The library uses it, and so do the calls that shmem.h inlines. Programs must not name anything here. */
#ifndef SHMEMX_DIRECT_H
#define SHMEMX_DIRECT_H

#include <stddef.h>
#include <stdint.h>

/* Programs have this file compiled in. So raise this number with any change to what it reads, or to what that means. */
#define SHMEMX_LAYOUT 0

/* The library's array shmemx_states has a place for each layout. In all but its own, the gate is shut. Its tables follow the array. */
#define SHMEMX_LAYOUTS 16
#define SHMEMX_STATE_SIZE 256

#define SHMEMX_STEP extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __no_instrument_function__))
#define SHMEMX_LIKELY(x) __builtin_expect(!!(x), 1)
#define SHMEMX_UNLIKELY(x) __builtin_expect(!!(x), 0)

/* Each table has an entry for so many bytes. Addresses that lie a whole table apart share an entry, which only costs time. */
#define SHMEMX_GRANULE (64 << 10)
#define SHMEMX_GRAIN 64
#define SHMEMX_ENTRIES (1 << 20)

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
    /* The rest is for the library alone. */
    uint64_t to_ref;                           /* added to an address, gives its name in the core */
    uintptr_t lowest_granule, highest_granule; /* of those that it has been entered in, or zero */
};

/* A copy of the largest window in a granule. Once its last two fields are set, they stay the same. */
struct shmemx_granule {
    uintptr_t last; /* the highest address at which 8 bytes fit */
    size_t span;    /* how many addresses that is true of, or zero */
    uintptr_t to_first;
    size_t stride;
};

/* These find the window of an address by arithmetic, as a page table does. */
struct shmemx_tables {
    struct shmemx_granule granules[SHMEMX_ENTRIES];
    const struct shmemx_window *grains[SHMEMX_ENTRIES]; /* for what the granules lack; an entry may be stale */
};

/* Only the library writes this, apart from the tools that attach to its probes. It has no padding, which -fpack-struct would remove. */
struct shmemx_state {
    /* As one word, this is below a PE's inverted number only if that PE can be loaded and stored, and nobody observes. */
    union {
        uint64_t word;
        struct {
            uint32_t inverted_pes;
            uint16_t probes; /* the semaphore of every probe */
            uint8_t trace, check : 1, profiler : 1;
        } parts;
    } gate;
    int rank, size;
    uint16_t all_direct, keeps_order;
    unsigned poll_mask;              /* the core is told of a failed test if their count has none of these bits, */
    const uint32_t *asked;           /* or if this is not zero */
    const uintptr_t *world_contexts; /* the handles of some contexts of the world, each at its remainder */
    char *doorbells;
    void (*ring)(uint32_t *);
};

/* What a call starts from. With each load or instruction between here and the data, a processor overlaps fewer cache misses. */
struct shmemx_path {
    const struct shmemx_state *state;
    const struct shmemx_tables *tables;
    uint64_t gate;
    unsigned first_near; /* the gate counts PEs from this one */
};

/* How many of this thread's tests have failed in a row. */
extern __thread unsigned shmemx_failed_polls __attribute__((__tls_model__("initial-exec"), __visibility__("default")));

SHMEMX_STEP int shmemx_spans(const struct shmemx_window *window, uintptr_t address, size_t bytes) {
    /* The signed comparisons keep the sum from overflowing. */
    return SHMEMX_LIKELY((intptr_t)bytes > 0) && SHMEMX_LIKELY((intptr_t)address >= (intptr_t)window->start) &&
           SHMEMX_LIKELY(address + bytes <= window->end);
}

SHMEMX_STEP int shmemx_admits(struct shmemx_path path, unsigned local_rank) { return SHMEMX_LIKELY((uint64_t)~local_rank > path.gate); }

SHMEMX_STEP int shmemx_is_open(struct shmemx_path path) { return shmemx_admits(path, 0); }

SHMEMX_STEP const struct shmemx_granule *shmemx_granule_of(struct shmemx_path path, uintptr_t address) {
    /* As an index, this would take one more shift. */
    const size_t size = sizeof(struct shmemx_granule);
    return (const struct shmemx_granule *)(const void *)((const char *)path.tables->granules + (address / (SHMEMX_GRANULE / size) & (SHMEMX_ENTRIES - 1) * size));
}

SHMEMX_STEP int shmemx_covers(const struct shmemx_granule *granule, uintptr_t address, size_t bytes) {
    size_t room = granule->last - address;
    /* Pairs with the store in copy_window, so that the other fields are set. x86 keeps loads in order, and can compare with memory. */
#ifdef __x86_64__
    if (SHMEMX_UNLIKELY(room >= granule->span)) return 0;
    __atomic_signal_fence(__ATOMIC_ACQUIRE);
#else
    if (SHMEMX_UNLIKELY(room >= __atomic_load_n(&granule->span, __ATOMIC_ACQUIRE))) return 0;
#endif
    return bytes <= 8 || SHMEMX_LIKELY(bytes - 8 <= room);
}

/* Returns the window with all the bytes at address, if their grain has it. */
SHMEMX_STEP const struct shmemx_window *shmemx_window_in_grain(struct shmemx_path path, uintptr_t address, size_t bytes) {
    const struct shmemx_window *window = __atomic_load_n(&path.tables->grains[address / SHMEMX_GRAIN % SHMEMX_ENTRIES], __ATOMIC_ACQUIRE);
    return SHMEMX_LIKELY(window) && shmemx_spans(window, address, bytes) ? window : (const struct shmemx_window *)0;
}

/* Reports whether the bytes at address on a PE can be loaded and stored, and sets *at to them. False only says that they must be searched for. */
SHMEMX_STEP int shmemx_reach(struct shmemx_path path, const void *symmetric, size_t bytes, int pe, char **at) {
    uintptr_t address = (uintptr_t)symmetric;
    unsigned local_rank = (unsigned)pe - path.first_near;
    const struct shmemx_granule *granule = shmemx_granule_of(path, address);
    const struct shmemx_window *window;
    if (!shmemx_admits(path, local_rank)) return 0;
    if (shmemx_covers(granule, address, bytes)) {
        *at = (char *)(address + granule->to_first + local_rank * granule->stride);
        return 1;
    }
    window = shmemx_window_in_grain(path, address, bytes);
    if (SHMEMX_UNLIKELY(!window)) return 0;
    *at = (char *)(address + window->to_first + local_rank * window->stride);
    return 1;
}

/* Reports whether a context, other than the default one, is known to number PEs as the job does. */
SHMEMX_STEP int shmemx_is_of_world(struct shmemx_path path, uintptr_t context) {
    return shmemx_is_open(path) && SHMEMX_LIKELY(path.state->world_contexts[context % SHMEMX_WORLD_CONTEXTS] == context);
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
    char *at;
    if (SHMEMX_UNLIKELY((uintptr_t)ivar % width != 0) || !shmemx_reach(path, ivar, width, (int)path.first_near, &at)) return 0;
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
    if (!shmemx_is_open(path) || SHMEMX_UNLIKELY(!path.state->keeps_order)) return 0;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return 1;
}

/* A quiet also completes the program's own stores to symmetric memory. No library sees those, so the fence cannot be left out. */
SHMEMX_STEP int shmemx_try_quiet(struct shmemx_path path) {
    if (!shmemx_is_open(path) || SHMEMX_UNLIKELY(!path.state->all_direct)) return 0;
    shmemx_full_fence();
    return 1;
}

#endif
