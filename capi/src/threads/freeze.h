/* Stopping the program's threads while its exit handlers run on another. */
#ifndef FARSIDE_FREEZE_H
#define FARSIDE_FREEZE_H

#include "base/state.h"

#pragma GCC visibility push(hidden)

/* Set by a thread that has stopped by itself, or that runs the handlers. */
extern THREAD_LOCAL bool is_spared;
/* This thread was running when the job ended, so the handlers may destroy what it works on. */
extern THREAD_LOCAL bool was_asked_to_stop;

/* Stops each of the program's threads where it is not halfway through output. It gives up on one
 * that stays in the core or the kernel. Only one thread may call this and thaw_threads. */
void freeze_threads(void);

enum thaw { NO_THREADS, ALL_BUT_MAIN, ALL_THREADS };
void thaw_threads(enum thaw);
enum thaw thawed_threads(void);
/* For a thread that has stopped by itself. */
void await_thaw(void);

#pragma GCC visibility pop

#endif
