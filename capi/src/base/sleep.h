/* Sleeping on a futex, or for a time. */
#ifndef FARSIDE_SLEEP_H
#define FARSIDE_SLEEP_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

void sleep_on(uint32_t *word, uint32_t seen);
void wake(uint32_t *word);

/* Sleeps through signals. */
void sleep_for(int milliseconds);

#pragma GCC visibility pop

#endif
