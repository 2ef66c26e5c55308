/* Puts, gets and atomics of few bytes, which are gathered as the program's own accesses are. */
#ifndef FARSIDE_SMALL_CALLS_H
#define FARSIDE_SMALL_CALLS_H

#include "check/log.h"

#pragma GCC visibility push(hidden)

enum { SMALL_CALL_BYTES = 4096 };

/* One end of a call. It fits in a register. */
struct small_access {
    uint8_t kind, flags, type;
    int pe;
};

/* Returns whether the access was gathered. */
bool note_small_slowly(struct small_access, shmem_ctx_t, const void *address, size_t size);

/* Only a word may be a flag, so larger accesses have other patches. */
INLINE uintptr_t accessor_of_call(const struct hooked_thread *t, uintptr_t code, const char *text, int kind, shmem_ctx_t context, int pe, size_t size) {
    return accessor_at(t, code + (uintptr_t)text + ((uintptr_t)pe << 47), kind + (size > 8) * 32) + (uintptr_t)context * 0xd6e8feb86659fd93;
}

INLINE bool try_gather_call(uintptr_t code, const char *text, int kind, int flags, shmem_ctx_t context, int pe, const void *address, size_t size) {
    struct hooked_thread *t = farside_check_thread;
    return LIKELY(try_gather(t, accessor_of_call(t, code, text, kind, context, pe, size), (uintptr_t)address, size, must_be_new(kind, flags)));
}

INLINE bool note_small(int kind, int flags, int type, shmem_ctx_t context, int pe, const void *address, size_t size) {
    return try_gather_call(call_code, call_text, kind, flags, context, pe, address, size) ||
           note_small_slowly((struct small_access){kind, flags, type, pe}, context, address, size);
}

/* Is note_small for the caller's end. A buffer that stays open comes to be watched. */
INLINE void note_small_buffer(int kind, int flags, shmem_ctx_t context, int pe, const void *address, size_t size) {
    if (flags & CHECK_LATER) note_small(kind, flags | CHECK_LOCAL, 0, context, pe, address, size);
    else if (watch_at((uintptr_t)address) != UNWATCHED) note_small(kind, CHECK_LOCAL, 0, context, pe, address, size);
}

#pragma GCC visibility pop

#endif
