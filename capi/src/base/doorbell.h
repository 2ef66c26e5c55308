/* Waking a PE that sleeps in a wait. */
#ifndef FARSIDE_DOORBELL_H
#define FARSIDE_DOORBELL_H

#include <stdint.h>

#include "base/compiler.h"

#pragma GCC visibility push(hidden)

void ring_armed(uint32_t *doorbell);

/* Wakes whoever sleeps on a doorbell. A full fence must come between the update
 * that they wait for and this call. */
INLINE void ring(uint32_t *doorbell) {
    if (UNLIKELY(__atomic_load_n(doorbell, __ATOMIC_SEQ_CST) & 1)) ring_armed(doorbell);
}

#pragma GCC visibility pop

#endif
