/* Strided and block-strided puts and gets. */
#ifndef FARSIDE_STRIDED_H
#define FARSIDE_STRIDED_H

#include "base/words.h"
#include "memory/locate.h"
#include "teams/context.h"

#pragma GCC visibility push(hidden)

/* Count blocks of block elements each. A stride may be negative, and the source's may be zero. */
struct strides {
    ptrdiff_t dest, source;
    size_t block, count;
};

/* Puts for WRITE, and gets for READ. */
void transfer_strided(call_t, shmem_ctx_t, char *dest, const char *source, struct strides, int pe, enum access);
/* Returns what the dest covers for WRITE, and the source for READ. It ends the job if the stride is wrong. */
struct extent strided_extent(call_t, struct strides, enum access);
void copy_strided(char *dest, const char *source, struct strides, size_t size);

INLINE void copy_each(char *dest, const char *source, struct strides s, size_t size, size_t block_bytes) {
    size_t dest_step = (size_t)s.dest * size, source_step = (size_t)s.source * size;
#pragma GCC unroll 4
    for (size_t i = 0; i < s.count; i++) copy(dest + (ptrdiff_t)(i * dest_step), source + (ptrdiff_t)(i * source_step), block_bytes);
}

/* Is strided_extent for a fast path, and reports false for a pattern that is empty, wrong or not forward. */
INLINE bool has_reach(call_t call, ptrdiff_t stride, struct strides s, size_t *bytes) {
    return s.count > 0 && s.block > 0 && stride > 0 && (size_t)stride >= s.block && !__builtin_mul_overflow(s.count - 1, stride, bytes) &&
           !__builtin_add_overflow(*bytes, s.block, bytes) && !__builtin_mul_overflow(*bytes, call->size, bytes);
}

INLINE void move_strided(call_t call, shmem_ctx_t context, char *dest, const char *source, struct strides s, int pe, enum access access) {
    char *at;
    size_t dest_bytes, source_bytes;
    if (dest && source && has_reach(call, s.dest, s, &dest_bytes) && has_reach(call, s.source, s, &source_bytes) &&
        reach(access == WRITE ? dest : source, access == WRITE ? dest_bytes : source_bytes, pe_through(context, pe), &at)) {
        if (s.block == 1) copy_each(access == WRITE ? at : dest, access == WRITE ? source : at, s, call->size, call->size);
        else copy_strided(access == WRITE ? at : dest, access == WRITE ? source : at, s, call->size);
    } else {
        transfer_strided(call, context, dest, source, s, pe, access);
    }
}

INLINE void put_strided(call_t call, shmem_ctx_t context, void *dest, const void *source, struct strides s, int pe) {
    move_strided(call, context, dest, source, s, pe, WRITE);
}

INLINE void get_strided(call_t call, shmem_ctx_t context, void *dest, const void *source, struct strides s, int pe) {
    move_strided(call, context, dest, source, s, pe, READ);
}

#pragma GCC visibility pop

#endif
