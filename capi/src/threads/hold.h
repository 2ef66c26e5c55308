/* Holding the process's other threads still. */
#ifndef FARSIDE_HOLD_H
#define FARSIDE_HOLD_H

#pragma GCC visibility push(hidden)

/* Runs work while no other thread runs. Calls must not overlap, and need signals blocked.
 * As by any handled signal, another thread's sleep, poll or long write may be cut short.
 * A held thread may own any lock, so work must take none: no malloc, no stdio, and no function that a sanitizer wraps.
 * It returns work's error number, or one of its own: ENOENT without /proc, and ECANCELED if the job has ended. */
int with_threads_held(int (*work)(void));

#pragma GCC visibility pop

#endif
