/* Leaving a job that has ended. */
#ifndef FARSIDE_ENDING_H
#define FARSIDE_ENDING_H

#include "base/bridge.h"

#pragma GCC visibility push(hidden)

/* Has the program's own call of exit noticed. The hook is called if that must finalize first. */
void watch_for_exit(void (*finalize)(call_t));
/* Ends the job on purpose. The core must be attached. */
__attribute__((noreturn)) void end_job(int status);
/* Has a binding write out what its programs have buffered, when the job ends. */
void flush_at_ending(void (*)(void));

/* The hooks that the core calls. */
void flush_binding(void);
__attribute__((noreturn)) void leave_job(int status);
__attribute__((noreturn)) void oversee_exit(int status);

/* Does not return from a call that the job's end has left without an answer. */
__attribute__((noreturn, cold)) void abandon_call(void);

#pragma GCC visibility pop

#endif
