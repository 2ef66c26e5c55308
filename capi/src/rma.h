/* Puts, gets and atomics. What is inline here is the whole of a fast call. */
#ifndef FARSIDE_RMA_H
#define FARSIDE_RMA_H

#include <string.h>

#include "memory.h"
#include "team.h"

#pragma GCC visibility push(hidden)

/* When a call is done with the caller's buffer. */
enum completion { NOW, LATER };

/* A value of up to 8 bytes travels as its bits, so that it can stay in a register. */
#define BITS(value)                                                                               \
    ({                                                                                            \
        uint64_t bits_ = 0;                                                                       \
        memcpy(&bits_, &(value), sizeof(value));                                                  \
        bits_;                                                                                    \
    })
#define VALUE(type, bits)                                                                         \
    ({                                                                                            \
        uint64_t word_ = (bits);                                                                  \
        type value_;                                                                              \
        memcpy(&value_, &word_, sizeof value_);                                                   \
        value_;                                                                                   \
    })

/* A word of 1, 2, 4 or 8 bytes is moved with one load and one store. memcpy may
 * store it twice, which raises a flag again that its waiter has just reset. */
#define WORD_AT(bits, at) (((volatile struct __attribute__((packed)) { uint##bits##_t word; } *)(at))->word)

INLINE uint64_t load_word(const void *at, size_t bytes) {
    return bytes == 8 ? WORD_AT(64, at) : bytes == 4 ? WORD_AT(32, at) : bytes == 2 ? WORD_AT(16, at) : WORD_AT(8, at);
}

INLINE void store_word(void *at, uint64_t bits, size_t bytes) {
    if (bytes == 8) WORD_AT(64, at) = bits;
    else if (bytes == 4) WORD_AT(32, at) = (uint32_t)bits;
    else if (bytes == 2) WORD_AT(16, at) = (uint16_t)bits;
    else WORD_AT(8, at) = (uint8_t)bits;
}

INLINE void copy(void *dest, const void *source, size_t bytes) {
    if (bytes == 8) store_word(dest, load_word(source, 8), 8);
    else if (bytes > 8) memmove(dest, source, bytes);
    else if (bytes == 4) store_word(dest, load_word(source, 4), 4);
    else if (bytes == 1 || bytes == 2) store_word(dest, load_word(source, bytes), bytes);
    else memmove(dest, source, bytes);
}

INLINE struct target target_at(struct location location, struct route route) { return (struct target){location.ref, route.pe, route.context}; }

/* outbox.c: these send a write through the transport, mostly without a call into Go. */
void send_put(call_t, struct target, const void *source, size_t bytes, enum completion);
void send_update(call_t, struct target, size_t width, struct atomic_op);

/* The order of the arguments lets an exported function jump here without moving most of its own. */
void put(void *dest, const void *source, size_t count, int pe, call_t, shmem_ctx_t);
void get(void *dest, const void *source, size_t count, int pe, call_t, shmem_ctx_t);
void put_later(void *dest, const void *source, size_t count, int pe, call_t, shmem_ctx_t);
void get_later(void *dest, const void *source, size_t count, int pe, call_t, shmem_ctx_t);
void put_bits_slowly(void *dest, uint64_t bits, int pe, call_t, shmem_ctx_t);
uint64_t get_bits_slowly(const void *source, int pe, call_t, shmem_ctx_t);

INLINE void put_bits(call_t call, shmem_ctx_t context, void *dest, uint64_t bits, int pe) {
    char *at;
    if (context == SHMEM_CTX_DEFAULT && reach(dest, call->size, pe, &at)) store_word(at, bits, call->size);
    else put_bits_slowly(dest, bits, pe, call, context);
}

INLINE uint64_t get_bits(call_t call, shmem_ctx_t context, const void *source, int pe) {
    char *at;
    if (context != SHMEM_CTX_DEFAULT || !reach(source, call->size, pe, &at)) return get_bits_slowly(source, pe, call, context);
    return load_word(at, call->size);
}

INLINE long double get_long_double(call_t call, shmem_ctx_t context, const long double *source, int pe) {
    long double value;
    get(&value, source, 1, pe, call, context);
    return value;
}

void put_signal(call_t, shmem_ctx_t, void *dest, const void *source, size_t count, uint64_t *signal, uint64_t value, int op, int pe,
                enum completion);

/* strided.c: count blocks of block elements each. */
struct strides {
    ptrdiff_t dest, source;
    size_t block, count;
};
void put_strided(call_t, shmem_ctx_t, void *dest, const void *source, struct strides, int pe);
void get_strided(call_t, shmem_ctx_t, void *dest, const void *source, struct strides, int pe);
/* Returns the bytes from the start of the first block to the end of the last. */
size_t strided_reach(call_t, const char *name, ptrdiff_t stride, struct strides);
void copy_strided(char *dest, const char *source, struct strides, size_t size);

#define APPLY(type)                                                                               \
    type *word = (type *)at, old = (type)expected;                                                \
    switch (op) {                                                                                 \
    case ATOMIC_LOAD: return __atomic_load_n(word, __ATOMIC_SEQ_CST);                             \
    case ATOMIC_SWAP: return __atomic_exchange_n(word, (type)operand, __ATOMIC_SEQ_CST);          \
    case ATOMIC_ADD: return __atomic_fetch_add(word, (type)operand, __ATOMIC_SEQ_CST);            \
    case ATOMIC_AND: return __atomic_fetch_and(word, (type)operand, __ATOMIC_SEQ_CST);            \
    case ATOMIC_OR: return __atomic_fetch_or(word, (type)operand, __ATOMIC_SEQ_CST);              \
    case ATOMIC_XOR: return __atomic_fetch_xor(word, (type)operand, __ATOMIC_SEQ_CST);            \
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
void fetch_later(call_t, shmem_ctx_t, void *result, const void *address, int op, uint64_t operand, uint64_t expected, int pe);

INLINE bool reach_word(call_t call, shmem_ctx_t context, const void *address, int pe, char **at) {
    return context == SHMEM_CTX_DEFAULT && LIKELY((uintptr_t)address % call->size == 0) && reach(address, call->size, pe, at);
}

INLINE uint64_t fetch(call_t call, shmem_ctx_t context, const void *address, int op, uint64_t operand, uint64_t expected, int pe) {
    char *at;
    if (reach_word(call, context, address, pe, &at)) return apply(at, call->size, pe, op, operand, expected);
    return fetch_slowly(address, operand, expected, pe, call, op, context);
}

INLINE void update(call_t call, shmem_ctx_t context, void *address, int op, uint64_t operand, int pe) {
    char *at;
    if (reach_word(call, context, address, pe, &at)) apply(at, call->size, pe, op, operand, 0);
    else update_slowly(address, operand, pe, call, op, context);
}

#pragma GCC visibility pop

#endif
