/* Stopping a thread in a signal's handler, and letting it go. What hold.c and freeze.c have in common. */
#ifndef FARSIDE_STOP_H
#define FARSIDE_STOP_H

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdbool.h>

#include "base/kernel.h"

#pragma GCC visibility push(hidden)

/* The C library carries setuid to every thread by this signal. So pthread_sigmask
 * will not block it, and debuggers pass it on in silence. */
enum { SIGSETXID = 33 };

typedef void (*stop_handler_t)(int, siginfo_t *, void *);

/* Gives the signal a handler until return_signal. Reports false, and does nothing, if the job has ended. */
bool borrow_signal(stop_handler_t);
/* Puts the C library's handler back. */
void return_signal(void);
/* Gives the signal a handler for good, once the job has ended. It waits until the signal is returned. */
void take_over_signal(stop_handler_t);
/* Lets the C library's own handler have a signal that setuid sent, and reports whether this is one. */
bool passes_to_library(int signal, siginfo_t *, void *context);

/* Reports whether the signal was sent. */
bool signal_thread(int id);

/* Waits in a handler until let_go raises a level to the given one. It writes nothing to the stack. */
INLINE void stay_stopped(uint32_t *level, uint32_t until) {
    for (uint32_t seen; (seen = __atomic_load_n(level, __ATOMIC_ACQUIRE)) < until;) KERNEL(futex, level, FUTEX_WAIT_PRIVATE, seen);
}

INLINE void let_go(uint32_t *level, uint32_t to) {
    __atomic_store_n(level, to, __ATOMIC_RELEASE);
    KERNEL(futex, level, FUTEX_WAKE_PRIVATE, INT_MAX);
}

#pragma GCC visibility pop

#endif
