/* Holding the process's other threads still, without their noticing. */
#ifndef FARSIDE_HOLD_H
#define FARSIDE_HOLD_H

#include <signal.h>
#include <ucontext.h>

#include "job.h"

#pragma GCC visibility push(hidden)

/* The C library carries setuid to every thread by this signal. So pthread_sigmask
 * will not block it, and debuggers pass it on in silence. */
enum { SIGSETXID = 33 };

/* Gives the signal a handler for good, once the job has ended. It waits until no thread is held. */
void take_over_signal(void (*handler)(int, siginfo_t *, void *));

/* Runs work while no other thread runs, or ends the job. It can be used once,
 * with signals blocked. A held thread may own any lock, so work must take none:
 * no malloc, no stdio, and no function that a sanitizer wraps. */
void with_threads_held(call_t, void (*work)(void));

/* A system call that a thread was seen asleep in, in the order of /proc/PID/syscall. */
struct blocked_call {
    long number, arguments[6], sp, pc;
};

/* resume.c: has a thread go on with the system call that this handler's signal
 * cut short, if there is one. It may block for as long as that call would have. */
void resume_call(ucontext_t *, const struct blocked_call *seen);

/* Makes a system call without touching errno or the stack. An error comes back negated. */
INLINE long kernel_call(long number, long a, long b, long c, long d, long e, long f) {
#ifdef __x86_64__
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#endif
}

/* KERNEL(name, arguments) is kernel_call with zero for the arguments left out. */
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(name, a, b, c, d, e, f, ...) kernel_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* The size of the kernel's sigset_t, which is the start of the C library's. */
enum { KERNEL_MASK_SIZE = 8 };

#pragma GCC visibility pop

#endif
