#include "exports/upc_pointer.h"

#include <upc_atomic.h>

#include "exports/export.h"

upc_pts_t upc_pts_make(size_t addrfield, int pe, size_t phase) {
    DESCRIBE(upc_pts_make, 0, 0);
    require_running(call);
    require_pe(call, pe);
    uint64_t width = phase ? 64 - (unsigned)__builtin_clzl(phase) : 0, location;
    if (width > MAX_PHASE_WIDTH || __builtin_mul_overflow(addrfield, job.info.size, &location) ||
        __builtin_add_overflow(location, pe + 1, &location) || location >> (PHASE_WIDTH_SHIFT - width))
        fail(call, "the address field %zu and the phase %zu do not fit in 64 bits", addrfield, phase);
    return (upc_pts_t){width << PHASE_WIDTH_SHIFT | location << width | phase};
}

/* Returns addrfield * PEs + PE, where both are zero for null. */
static uint64_t position_of(call_t call, upc_pts_t pointer) {
    require_running(call);
    return pointer.bits ? location_of_pointer(pointer.bits) - 1 : 0;
}

size_t upc_addrfield(upc_pts_t pointer) {
    DESCRIBE(upc_addrfield, 0, 0);
    uint64_t position = position_of(call, pointer);
    return position / (unsigned)job.info.size;
}

size_t upc_threadof(upc_pts_t pointer) {
    DESCRIBE(upc_threadof, 0, 0);
    uint64_t position = position_of(call, pointer);
    return position % (unsigned)job.info.size;
}

size_t upc_phaseof(upc_pts_t pointer) { return pointer.bits % (UINT64_C(1) << phase_width_of(pointer.bits)); }
