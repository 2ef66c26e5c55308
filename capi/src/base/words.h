/* Moving values of up to 8 bytes. */
#ifndef FARSIDE_WORDS_H
#define FARSIDE_WORDS_H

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

INLINE size_t magnitude(ptrdiff_t distance) { return distance < 0 ? -(size_t)distance : (size_t)distance; }

INLINE void copy(void *dest, const void *source, size_t bytes) {
    if (bytes == 8) store_word(dest, load_word(source, 8), 8);
    else if (bytes > 8) memmove(dest, source, bytes);
    else if (bytes == 4) store_word(dest, load_word(source, 4), 4);
    else if (bytes == 1 || bytes == 2) store_word(dest, load_word(source, bytes), bytes);
    else memmove(dest, source, bytes);
}

#endif
