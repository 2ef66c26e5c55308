/* Telling the program's threads from the core's: whether anything could end a wait, and whether any is left. */
#ifndef FARSIDE_ALONE_H
#define FARSIDE_ALONE_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Reports whether the program has neither another thread nor a handler that could end a wait. */
bool thread_is_alone(void);

/* Has the process exit when the program's last thread ends, although the core's run on. */
void watch_for_last_thread(void);

#pragma GCC visibility pop

#endif
