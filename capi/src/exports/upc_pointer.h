/* From the top, a upc_pts_t holds the width of its phase, its location, and the
 * phase. The location is 1 + addrfield * PEs + PE, or zero for null. */
#ifndef FARSIDE_UPC_POINTER_H
#define FARSIDE_UPC_POINTER_H

#include "base/state.h"

enum { PHASE_WIDTH_SHIFT = 59, MAX_PHASE_WIDTH = 31 };

INLINE unsigned phase_width_of(uint64_t bits) { return (unsigned)(bits >> PHASE_WIDTH_SHIFT); }
INLINE uint64_t location_of_pointer(uint64_t bits) { return bits % (UINT64_C(1) << PHASE_WIDTH_SHIFT) >> phase_width_of(bits); }

#endif
