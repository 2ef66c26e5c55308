/* Sleeping where a debugger can see who called. */
#ifndef FARSIDE_SLEEP_H
#define FARSIDE_SLEEP_H

#include "job.h"

#pragma GCC visibility push(hidden)

/* The C function that has called the core on this thread. */
extern THREAD_LOCAL struct caller {
    void *stack, *code, *frame;
} caller;

/* Records the caller of the function that it stands in. */
#define REMEMBER_CALLER()                                                                         \
    (caller = (struct caller){__builtin_dwarf_cfa(), __builtin_return_address(0), *(void **)__builtin_frame_address(0)})

#pragma GCC visibility pop

#endif
