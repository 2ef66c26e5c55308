/* What orders the threads of a checked program. The rest of it is in hooks.h. */
#ifndef FARSIDE_THREADS_H
#define FARSIDE_THREADS_H

#include "check/log.h"

#pragma GCC visibility push(hidden)

/* Comes before any thread is hooked. */
void find_unfollowed(void);
/* Comes once the job is checked and the PE has several threads. */
void follow_threads(void);
/* Ends a segment with a record of the PE's own. */
void note_private(struct log *, struct record);
void note_thread_end(struct log *);

#pragma GCC visibility pop

#endif
