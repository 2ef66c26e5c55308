/* Moving values of up to 8 bytes. */
#ifndef FARSIDE_WORDS_H
#define FARSIDE_WORDS_H

#include <shmemx_direct.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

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

INLINE size_t magnitude(ptrdiff_t distance) { return distance < 0 ? -(size_t)distance : (size_t)distance; }

INLINE void copy(void *dest, const void *source, size_t bytes) {
    if (bytes == 8) shmemx_store_word(dest, shmemx_load_word(source, 8), 8);
    else if (bytes > 8) memmove(dest, source, bytes);
    else if (bytes == 4) shmemx_store_word(dest, shmemx_load_word(source, 4), 4);
    else if (bytes == 1 || bytes == 2) shmemx_store_word(dest, shmemx_load_word(source, bytes), bytes);
    else memmove(dest, source, bytes);
}

#endif
