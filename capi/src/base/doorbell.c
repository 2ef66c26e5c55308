#include "base/doorbell.h"

#include <stdbool.h>

#include "base/sleep.h"

/* As sys.Ring in the core. */
void ring_armed(uint32_t *doorbell) {
    uint32_t armed = __atomic_load_n(doorbell, __ATOMIC_RELAXED);
    if (armed & 1 && __atomic_compare_exchange_n(doorbell, &armed, armed + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) wake(doorbell);
}
