/* The spinning phase of the ticket lock in internal/core, which describes it. */
#ifndef FARSIDE_LOCK_H
#define FARSIDE_LOCK_H

#include "base/bridge.h"

#pragma GCC visibility push(hidden)

void set_lock(call_t, long *lock);
int test_lock(call_t, long *lock);
void clear_lock(call_t, long *lock);

#pragma GCC visibility pop

#endif
