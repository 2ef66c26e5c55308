/* Puts, gets and atomics. What is inline here is the whole of a fast call. */
#ifndef FARSIDE_RMA_H
#define FARSIDE_RMA_H

#include "base/words.h"
#include "calls/outbox.h"
#include "memory/locate.h"
#include "teams/context.h"

#pragma GCC visibility push(hidden)

INLINE struct target target_at(struct location location, struct route route) { return (struct target){location.ref, route.pe, route.context}; }

/* The order of the arguments lets an exported function jump here without moving most of its own. */
void put(void *dest, const void *source, size_t count, int pe, call_t, shmem_ctx_t);
void get(void *dest, const void *source, size_t count, int pe, call_t, shmem_ctx_t);
void put_later(void *dest, const void *source, size_t count, int pe, call_t, shmem_ctx_t);
void get_later(void *dest, const void *source, size_t count, int pe, call_t, shmem_ctx_t);
void put_bits_slowly(void *dest, uint64_t bits, int pe, call_t, shmem_ctx_t);
uint64_t get_bits_slowly(const void *source, int pe, call_t, shmem_ctx_t);

INLINE void put_bits(call_t call, shmem_ctx_t context, void *dest, uint64_t bits, int pe) {
    char *at;
    if (reach(dest, call->size, pe_through(context, pe), &at)) store_word(at, bits, call->size);
    else put_bits_slowly(dest, bits, pe, call, context);
}

INLINE uint64_t get_bits(call_t call, shmem_ctx_t context, const void *source, int pe) {
    char *at;
    if (!reach(source, call->size, pe_through(context, pe), &at)) return get_bits_slowly(source, pe, call, context);
    return load_word(at, call->size);
}

INLINE long double get_long_double(call_t call, shmem_ctx_t context, const long double *source, int pe) {
    long double value;
    get(&value, source, 1, pe, call, context);
    return value;
}

void put_signal(call_t, shmem_ctx_t, void *dest, const void *source, size_t count, uint64_t *signal, uint64_t value, int op, int pe,
                enum completion);

#define APPLY(type)                                                                               \
    type *word = (type *)at, old = (type)expected;                                                \
    switch (op) {                                                                                 \
    case ATOMIC_LOAD: return __atomic_load_n(word, __ATOMIC_SEQ_CST);                             \
    case ATOMIC_SWAP: return __atomic_exchange_n(word, (type)operand, __ATOMIC_SEQ_CST);          \
    case ATOMIC_ADD: return __atomic_fetch_add(word, (type)operand, __ATOMIC_SEQ_CST);            \
    case ATOMIC_AND: return __atomic_fetch_and(word, (type)operand, __ATOMIC_SEQ_CST);            \
    case ATOMIC_OR: return __atomic_fetch_or(word, (type)operand, __ATOMIC_SEQ_CST);              \
    case ATOMIC_XOR: return __atomic_fetch_xor(word, (type)operand, __ATOMIC_SEQ_CST);            \
    case ATOMIC_COMPARE_SWAP: break;                                                              \
    default: __builtin_trap();                                                                    \
    }                                                                                             \
    __atomic_compare_exchange_n(word, &old, (type)operand, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    return old

INLINE uint64_t apply32(char *at, int op, uint64_t operand, uint64_t expected) { APPLY(uint32_t); }
INLINE uint64_t apply64(char *at, int op, uint64_t operand, uint64_t expected) { APPLY(uint64_t); }

/* Performs an atomic operation on a PE's word at hand, and wakes that PE's waiters. */
INLINE uint64_t apply(char *at, size_t width, int pe, int op, uint64_t operand, uint64_t expected) {
    uint64_t old = width == 4 ? apply32(at, op, operand, expected) : apply64(at, op, operand, expected);
    if (op != ATOMIC_LOAD) ring((uint32_t *)(job.info.pe_infos + (size_t)(unsigned)pe * PE_INFO_SIZE));
    return old;
}

uint64_t fetch_slowly(const void *address, uint64_t operand, uint64_t expected, int pe, call_t, int op, shmem_ctx_t);
void update_slowly(void *address, uint64_t operand, int pe, call_t, int op, shmem_ctx_t);
void fetch_later_slowly(call_t, shmem_ctx_t, void *result, const void *address, int op, uint64_t operand, uint64_t expected, int pe);

INLINE uint64_t fetch(call_t call, shmem_ctx_t context, const void *address, int op, uint64_t operand, uint64_t expected, int pe) {
    char *at;
    int target = pe_through(context, pe);
    if (reach_word(address, call->size, target, &at)) return apply(at, call->size, target, op, operand, expected);
    return fetch_slowly(address, operand, expected, pe, call, op, context);
}

INLINE void fetch_later(call_t call, shmem_ctx_t context, void *result, const void *address, int op, uint64_t operand, uint64_t expected, int pe) {
    char *at;
    int target = pe_through(context, pe);
    if (LIKELY(result) && reach_word(address, call->size, target, &at)) store_word(result, apply(at, call->size, target, op, operand, expected), call->size);
    else fetch_later_slowly(call, context, result, address, op, operand, expected, pe);
}

INLINE void update(call_t call, shmem_ctx_t context, void *address, int op, uint64_t operand, int pe) {
    char *at;
    int target = pe_through(context, pe);
    if (reach_word(address, call->size, target, &at)) apply(at, call->size, target, op, operand, 0);
    else update_slowly(address, operand, pe, call, op, context);
}

#pragma GCC visibility pop

#endif
