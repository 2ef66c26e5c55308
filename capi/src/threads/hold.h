/* Holding the process's other threads still, without their noticing. */
#ifndef FARSIDE_HOLD_H
#define FARSIDE_HOLD_H

#include "base/bridge.h"

#pragma GCC visibility push(hidden)

/* Runs work while no other thread runs, or ends the job. It can be used once,
 * with signals blocked. A held thread may own any lock, so work must take none:
 * no malloc, no stdio, and no function that a sanitizer wraps.
 * It reports false, and does nothing, if the job has ended already. */
bool with_threads_held(call_t, void (*work)(void));

#pragma GCC visibility pop

#endif
