/* The core has its long sleeps made here, so that signals mostly arrive on
 * the thread's own stack, and a hung PE shows a useful backtrace. */
#ifndef FARSIDE_LONG_SLEEP_H
#define FARSIDE_LONG_SLEEP_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

void sleep_in_view(uint32_t *word, uint32_t seen, int64_t nanoseconds);

#pragma GCC visibility pop

#endif
