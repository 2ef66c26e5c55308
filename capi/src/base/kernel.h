/* System calls for code that may use nothing of the C library's: no lock, no errno, and no function that a sanitizer wraps. */
#ifndef FARSIDE_KERNEL_H
#define FARSIDE_KERNEL_H

#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/compiler.h"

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

/* In nanoseconds. */
INLINE int64_t read_clock(clockid_t clock) {
    struct timespec time = {0};
    KERNEL(clock_gettime, clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

#endif
