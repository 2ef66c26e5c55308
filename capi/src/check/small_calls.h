/* Puts, gets and atomics of few bytes, which are gathered as the program's own accesses are. */
#ifndef FARSIDE_SMALL_CALLS_H
#define FARSIDE_SMALL_CALLS_H

#include "calls/rma.h"
#include "check/call.h"
#include "memory/segments.h"

#pragma GCC visibility push(hidden)

/* One end of a call. It fits in a register. */
struct small_access {
    uint8_t kind, flags, type;
    int pe;
};

/* Takes the blocks of a strided call one by one, and reports true, if they are many. */
bool note_many_blocks(int kind, shmem_ctx_t, int pe, struct blocks dest, struct blocks source);

/* Returns whether the access was gathered. */
bool note_small_slowly(struct small_access, shmem_ctx_t, const void *address, size_t size);

/* Follows an atomic with a result, unless that is gathered in a segment which is still open. */
INLINE void note_fetched(call_t call, shmem_ctx_t context, const void *address, int pe) {
    note_small_slowly((struct small_access){CHECK_OBSERVE, 0, 0, pe}, context, address, call->size);
}

/* Only a word may be a flag, so larger accesses have other patches. Those in globals have one size, which tells where the last began.
 * Name is that of a binding's call, or NULL. */
INLINE uintptr_t accessor_of_call(const struct hooked_thread *t, uintptr_t code, const char *name, struct small_access s, shmem_ctx_t context,
                                  uintptr_t address, size_t size) {
    uintptr_t manner = (uintptr_t)s.kind | (size > 8) << 5 | s.flags << 6 | s.type << 14 | (is_in_image(address) ? size << 22 : 0);
    return accessor_at(t, code + (uintptr_t)name, 0) + manner * 0xe7037ed1a0b428db + (uintptr_t)context * 0xd6e8feb86659fd93 + (uintptr_t)s.pe * 0xa0761d6478bd642f;
}

INLINE const char *name_in_binding(void) { return renames_calls ? call_text : NULL; }

INLINE bool try_gather_call(uintptr_t code, const char *name, struct small_access s, shmem_ctx_t context, const void *address, size_t size) {
    struct hooked_thread *t = farside_check_thread;
    return LIKELY(try_gather(t, accessor_of_call(t, code, name, s, context, (uintptr_t)address, size), (uintptr_t)address, size, must_be_new(s.kind, s.flags)));
}

INLINE bool note_small(struct small_access s, shmem_ctx_t context, const void *address, size_t size) {
    return try_gather_call(call_code, name_in_binding(), s, context, address, size) || note_small_slowly(s, context, address, size);
}

/* A transfer reads its source, and then writes its destination. One of the two is the caller's buffer. */
INLINE struct small_access source_of(int kind, int flags, int pe) { return (struct small_access){CHECK_READ, kind == CHECK_PUT ? flags | CHECK_LOCAL : flags, 0, pe}; }
INLINE struct small_access dest_of(int kind, int flags, int pe) {
    return kind == CHECK_PUT ? (struct small_access){CHECK_PUT, flags, 0, pe} : (struct small_access){CHECK_WRITE, flags | CHECK_LOCAL, 0, pe};
}

/* A buffer that stays open comes to be watched. */
INLINE bool matters(struct small_access s, const void *address) { return s.flags != CHECK_LOCAL || watch_at((uintptr_t)address) != UNWATCHED; }

INLINE int kind_of_atomic(int op) { return op == ATOMIC_LOAD ? CHECK_ATOMIC_LOAD : CHECK_UPDATE; }
INLINE struct small_access atomic_access(call_t call, int op, int flags, int pe) { return (struct small_access){kind_of_atomic(op), flags, call->type, pe}; }

/* The rest take the arguments of the functions that they are named after, behind where the program has made the call. Each reports
 * whether its patches have taken the call. If not, it may have gathered a read, which can be noted again. */

INLINE bool gathers_end(uintptr_t code, struct small_access s, shmem_ctx_t context, const void *address, size_t size) {
    return !matters(s, address) || try_gather_call(code, NULL, s, context, address, size);
}

INLINE bool gathers_transfer(uintptr_t code, int kind, int flags, shmem_ctx_t context, int pe, const void *dest, const void *source, size_t size) {
    return gathers_end(code, source_of(kind, flags, pe), context, source, size) && gathers_end(code, dest_of(kind, flags, pe), context, dest, size);
}

/* Programs often put or get a single word. With its size known, that takes a third of the instructions, and short_NAME then does the call. */
INLINE bool is_one_word(call_t call, size_t count) { return count == 1 && shmemx_is_word(call->size); }

#define GATHERS(name, kind, flags, try_directly)                                                  \
    __attribute__((noinline, unused)) static bool gathers_bytes_of_##name(uintptr_t code, void *dest, const void *source, size_t size, int pe, shmem_ctx_t context) { \
        return gathers_transfer(code, kind, flags, context, pe, dest, source, size);              \
    }                                                                                             \
    INLINE bool gathers_##name(uintptr_t code, void *dest, const void *source, size_t count, int pe, call_t call, shmem_ctx_t context) { \
        if (is_one_word(call, count)) return gathers_transfer(code, kind, flags, context, pe, dest, source, call->size); \
        return count <= CHECK_SMALL_CALL_BYTES / call->size && gathers_bytes_of_##name(code, dest, source, count * call->size, pe, context); \
    }                                                                                             \
    INLINE void short_##name(void *dest, const void *source, size_t count, int pe, call_t call, shmem_ctx_t context) { \
        if (!is_one_word(call, count) || !try_directly(DIRECT_PATH, dest, source, call->size, pe_through(context, pe))) name(dest, source, count, pe, call, context); \
    }

GATHERS(put, CHECK_PUT, 0, shmemx_try_put)
GATHERS(put_later, CHECK_PUT, CHECK_LATER, shmemx_try_put)
GATHERS(get, CHECK_READ, 0, shmemx_try_get)
GATHERS(get_later, CHECK_READ, CHECK_LATER, shmemx_try_get)

INLINE bool gathers_put_bits(uintptr_t code, call_t call, shmem_ctx_t context, void *dest, __attribute__((unused)) uint64_t bits, int pe) {
    return try_gather_call(code, NULL, (struct small_access){CHECK_PUT, 0, 0, pe}, context, dest, call->size);
}

INLINE bool gathers_get_bits(uintptr_t code, call_t call, shmem_ctx_t context, const void *source, int pe) {
    return try_gather_call(code, NULL, (struct small_access){CHECK_READ, 0, 0, pe}, context, source, call->size);
}

INLINE bool gathers_fetch(uintptr_t code, call_t call, shmem_ctx_t context, const void *address, int op, __attribute__((unused)) uint64_t operand, __attribute__((unused)) uint64_t expected, int pe) {
    return try_gather_call(code, NULL, atomic_access(call, op, CHECK_FETCHES, pe), context, address, call->size);
}

/* A second thread's first call may have ended the segment that has gathered this one. */
INLINE uint64_t short_fetch(call_t call, shmem_ctx_t context, const void *address, int op, uint64_t operand, uint64_t expected, int pe) {
    uint64_t old = fetch(call, context, address, op, operand, expected, pe);
    if (UNLIKELY(__atomic_load_n(&common_segments, __ATOMIC_SEQ_CST))) note_fetched(call, context, address, pe);
    return old;
}

INLINE bool gathers_update(uintptr_t code, call_t call, shmem_ctx_t context, void *address, int op, __attribute__((unused)) uint64_t operand, int pe) {
    return try_gather_call(code, NULL, atomic_access(call, op, 0, pe), context, address, call->size);
}

INLINE bool gathers_quiet(__attribute__((unused)) uintptr_t code, __attribute__((unused)) call_t call, shmem_ctx_t context) {
    return farside_check_thread != &unlogged && context == SHMEM_CTX_DEFAULT && !renames_calls && is_needless((const struct log *)farside_check_thread, CHECK_QUIET);
}

#pragma GCC visibility pop

#endif
