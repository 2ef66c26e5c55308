/* Active sets, which OpenSHMEM had before teams. */
#ifndef FARSIDE_ACTIVE_SET_H
#define FARSIDE_ACTIVE_SET_H

#include "base/bridge.h"

#pragma GCC visibility push(hidden)

/* Returns the group of an active set that the caller is in. Each pSync has one of its own. */
const struct group *active_set(call_t, int start, int log_stride, int size, const long *psync);
void forget_active_sets(void);

#pragma GCC visibility pop

#endif
