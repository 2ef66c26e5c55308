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

/* Returns whether the access was gathered. With no accessor, it is not. */
bool note_small_slowly(struct small_access, shmem_ctx_t, const void *address, size_t size, uintptr_t accessor);

/* Only a word may be a flag, so larger accesses have other patches. */
INLINE bool note_small(int kind, int flags, int type, shmem_ctx_t context, int pe, const void *address, size_t size) {
    struct hooked_thread *t = farside_check_thread;
    uintptr_t call = (uintptr_t)call_text + (uintptr_t)context * 0x9e3779b97f4a7c15 + ((uintptr_t)pe << 32);
    uintptr_t accessor = accessor_at(t, call_code, kind + (size > 8) * 0x100) + call * 0xd6e8feb86659fd93;
    return LIKELY(try_gather(t, accessor, (uintptr_t)address, size, must_be_new(kind, flags))) ||
           note_small_slowly((struct small_access){kind, flags, type, pe}, context, address, size, accessor);
}

/* Is note_small for the caller's end. A buffer that stays open comes to be watched. */
INLINE void note_small_buffer(int kind, int flags, shmem_ctx_t context, int pe, const void *address, size_t size) {
    if (flags & CHECK_LATER) note_small(kind, flags | CHECK_LOCAL, 0, context, pe, address, size);
    else if (watch_at((uintptr_t)address) != UNWATCHED) note_small(kind, CHECK_LOCAL, 0, context, pe, address, size);
}

#pragma GCC visibility pop

#endif
