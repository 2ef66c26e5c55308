/* Puts, gets and atomics of few bytes, which are gathered as the program's own accesses are. */
#ifndef FARSIDE_SMALL_CALLS_H
#define FARSIDE_SMALL_CALLS_H

#include "check/call.h"
#include "memory/segments.h"

#pragma GCC visibility push(hidden)

/* One end of a call. It fits in a register. */
struct small_access {
    uint8_t kind, flags, type;
    int pe;
};

/* Takes the blocks of a strided call one by one, and reports true, if they are many. */
bool note_many_blocks(int kind, shmem_ctx_t, int pe, struct blocks remote, struct blocks local);

/* Returns whether the access was gathered. */
bool note_small_slowly(struct small_access, shmem_ctx_t, const void *address, size_t size);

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

/* A buffer that stays open comes to be watched. */
INLINE bool buffer_matters(int flags, const void *address) { return flags & CHECK_LATER || watch_at((uintptr_t)address) != UNWATCHED; }
INLINE struct small_access buffer_access(int kind, int flags, int pe) { return (struct small_access){kind, flags | CHECK_LOCAL, 0, pe}; }

INLINE struct small_access atomic_access(call_t call, int op, int flags, int pe) {
    return (struct small_access){op == ATOMIC_LOAD ? CHECK_ATOMIC_LOAD : CHECK_UPDATE, flags, call->type, pe};
}

/* The rest take the arguments of the functions that they are named after, behind where the program has made the call. Each reports
 * whether its patches have taken the call. If not, it may have gathered a read, which can be noted again. */

INLINE bool gathers_transfer(uintptr_t code, int kind, int flags, shmem_ctx_t context, int pe, const void *remote, const void *local, size_t size) {
    bool has_buffer = buffer_matters(flags, local);
    return (kind != CHECK_PUT || !has_buffer || try_gather_call(code, NULL, buffer_access(CHECK_READ, flags, pe), context, local, size)) &&
           try_gather_call(code, NULL, (struct small_access){kind, flags, 0, pe}, context, remote, size) &&
           (kind == CHECK_PUT || !has_buffer || try_gather_call(code, NULL, buffer_access(CHECK_WRITE, flags, pe), context, local, size));
}

#define GATHERS(name, kind, flags, remote, local)                                                 \
    INLINE bool gathers_##name(uintptr_t code, void *dest, const void *source, size_t count, int pe, call_t call, shmem_ctx_t context) { \
        return count <= CHECK_SMALL_CALL_BYTES / call->size && gathers_transfer(code, kind, flags, context, pe, remote, local, count * call->size); \
    }

GATHERS(put, CHECK_PUT, 0, dest, source)
GATHERS(put_later, CHECK_PUT, CHECK_LATER, dest, source)
GATHERS(get, CHECK_READ, 0, source, dest)
GATHERS(get_later, CHECK_READ, CHECK_LATER, source, dest)

INLINE bool gathers_put_bits(uintptr_t code, call_t call, shmem_ctx_t context, void *dest, __attribute__((unused)) uint64_t bits, int pe) {
    return try_gather_call(code, NULL, (struct small_access){CHECK_PUT, 0, 0, pe}, context, dest, call->size);
}

INLINE bool gathers_get_bits(uintptr_t code, call_t call, shmem_ctx_t context, const void *source, int pe) {
    return try_gather_call(code, NULL, (struct small_access){CHECK_READ, 0, 0, pe}, context, source, call->size);
}

INLINE bool gathers_fetch(uintptr_t code, call_t call, shmem_ctx_t context, const void *address, int op, __attribute__((unused)) uint64_t operand, __attribute__((unused)) uint64_t expected, int pe) {
    return try_gather_call(code, NULL, atomic_access(call, op, CHECK_FETCHES, pe), context, address, call->size);
}

INLINE bool gathers_update(uintptr_t code, call_t call, shmem_ctx_t context, void *address, int op, __attribute__((unused)) uint64_t operand, int pe) {
    return try_gather_call(code, NULL, atomic_access(call, op, 0, pe), context, address, call->size);
}

/* It has nothing to add, as gather_order would find. */
INLINE bool gathers_quiet(__attribute__((unused)) uintptr_t code, __attribute__((unused)) call_t call, shmem_ctx_t context) {
    if (farside_check_thread == &unlogged || context != SHMEM_CTX_DEFAULT || has_threads || threads_share_name || renames_calls) return false;
    const struct gathering *g = &((const struct log *)farside_check_thread)->gathering;
    return !g->is_unquieted && (!g->has_open || g->completed_count == g->used_count);
}

#pragma GCC visibility pop

#endif
