/* Strided and block-strided puts and gets. */
#ifndef FARSIDE_STRIDED_H
#define FARSIDE_STRIDED_H

#include "base/state.h"

#pragma GCC visibility push(hidden)

/* Count blocks of block elements each. */
struct strides {
    ptrdiff_t dest, source;
    size_t block, count;
};
void put_strided(call_t, shmem_ctx_t, void *dest, const void *source, struct strides, int pe);
void get_strided(call_t, shmem_ctx_t, void *dest, const void *source, struct strides, int pe);
/* Returns the bytes from the start of the first block to the end of the last. */
size_t strided_reach(call_t, const char *name, ptrdiff_t stride, struct strides);
void copy_strided(char *dest, const char *source, struct strides, size_t size);

#pragma GCC visibility pop

#endif
