/* Hiding a signal from the system call that it interrupted. */
#ifndef FARSIDE_RESUME_H
#define FARSIDE_RESUME_H

#include <ucontext.h>

#include "threads/threads.h"

#pragma GCC visibility push(hidden)

/* Has a thread go on with the system call that this handler's signal cut short,
 * if there is one. It may block for as long as that call would have. */
void resume_call(ucontext_t *, const struct blocked_call *seen);

#pragma GCC visibility pop

#endif
