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
    if (!shmemx_try_put(DIRECT_PATH, dest, &bits, call->size, pe_through(context, pe))) put_bits_slowly(dest, bits, pe, call, context);
}

INLINE uint64_t get_bits(call_t call, shmem_ctx_t context, const void *source, int pe) {
    uint64_t bits = 0;
    return shmemx_try_get(DIRECT_PATH, &bits, source, call->size, pe_through(context, pe)) ? bits : get_bits_slowly(source, pe, call, context);
}

INLINE long double get_long_double(call_t call, shmem_ctx_t context, const long double *source, int pe) {
    long double value;
    get(&value, source, 1, pe, call, context);
    return value;
}

void put_signal(call_t, shmem_ctx_t, void *dest, const void *source, size_t count, uint64_t *signal, uint64_t value, int op, int pe,
                enum completion);

#define IS_SAME(op) ((int)ATOMIC_##op == SHMEMX_##op)
_Static_assert(IS_SAME(LOAD) && IS_SAME(SWAP) && IS_SAME(COMPARE_SWAP) && IS_SAME(ADD) && IS_SAME(AND) && IS_SAME(OR) && IS_SAME(XOR),
               "the direct path numbers operations as the core does");

uint64_t fetch_slowly(const void *address, uint64_t operand, uint64_t expected, int pe, call_t, int op, shmem_ctx_t);
void update_slowly(void *address, uint64_t operand, int pe, call_t, int op, shmem_ctx_t);
void fetch_later_slowly(call_t, shmem_ctx_t, void *result, const void *address, int op, uint64_t operand, uint64_t expected, int pe);

INLINE uint64_t fetch(call_t call, shmem_ctx_t context, const void *address, int op, uint64_t operand, uint64_t expected, int pe) {
    uint64_t old = 0;
    if (shmemx_try_atomic(DIRECT_PATH, &old, address, call->size, op, operand, expected, pe_through(context, pe))) return old;
    return fetch_slowly(address, operand, expected, pe, call, op, context);
}

INLINE void fetch_later(call_t call, shmem_ctx_t context, void *result, const void *address, int op, uint64_t operand, uint64_t expected, int pe) {
    if (!shmemx_try_atomic(DIRECT_PATH, result, address, call->size, op, operand, expected, pe_through(context, pe)))
        fetch_later_slowly(call, context, result, address, op, operand, expected, pe);
}

INLINE void update(call_t call, shmem_ctx_t context, void *address, int op, uint64_t operand, int pe) {
    uint64_t ignored;
    if (!shmemx_try_atomic(DIRECT_PATH, &ignored, address, call->size, op, operand, 0, pe_through(context, pe)))
        update_slowly(address, operand, pe, call, op, context);
}

#pragma GCC visibility pop

#endif
