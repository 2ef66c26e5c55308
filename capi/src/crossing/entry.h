/* A thread's way into the core, where the program's signal handlers must go on working. */
#ifndef FARSIDE_ENTRY_H
#define FARSIDE_ENTRY_H

#include "base/blocking.h"
#include "base/failure.h"

#pragma GCC visibility push(hidden)

/* CORE(name(arguments)) calls the core, which attach has loaded. */
#define CORE(invocation)                                                                          \
    ({                                                                                            \
        BLOCKING;                                                                                 \
        __attribute__((cleanup(leave_core), unused)) char entered = enter_core();                 \
        core->invocation;                                                                         \
    })

extern const struct core *core;
/* A thread whose goroutine could not be given room for handlers has signals blocked in the core, except while it sleeps. */
extern THREAD_LOCAL bool defers_signals;
void defer_signals(void);
void admit_signals(void);
/* This thread is in Go's runtime, though not in a call of the core. */
extern THREAD_LOCAL bool prepares_core;
void prepare_thread(void);
char enter_core(void);
INLINE void leave_core(char *entered) {
    (void)entered;
    in_core = false;
    if (UNLIKELY(defers_signals)) admit_signals();
}

/* The C function that has called the core on this thread. */
extern THREAD_LOCAL struct caller {
    void *stack, *code, *frame;
} caller;

#pragma GCC visibility pop

#endif
