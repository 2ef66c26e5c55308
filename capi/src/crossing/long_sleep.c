#include "crossing/long_sleep.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "crossing/entry.h"

enum { SECOND = 1000000000 };

struct nap {
    uint32_t *word, seen;
    struct timespec deadline;
};

static void take_nap(const struct nap *nap) {
    syscall(SYS_futex, nap->word, FUTEX_WAIT_BITSET, nap->seen, &nap->deadline, NULL, FUTEX_BITSET_MATCH_ANY);
}

/* Calls f(nap). Debuggers cannot unwind through Go's frames, so this one tells
 * them that it was called by whoever called the core. */
__attribute__((visibility("hidden"))) void blocked_in_core(const struct nap *nap, void (*f)(const struct nap *),
                                                           void *stack, void *code, void *frame);
__asm__(".pushsection .text\n"
        ".hidden blocked_in_core\n"
        ".globl blocked_in_core\n"
        ".type blocked_in_core, %function\n"
        ".balign 16\n"
        "blocked_in_core:\n"
        ".cfi_startproc\n"
#ifdef __x86_64__
        "push %rbx; push %r12; push %r13\n"
        "mov %rdx, %rbx; mov %rcx, %r12; mov %r8, %r13\n"
        ".cfi_def_cfa rbx, 0; .cfi_register rip, r12; .cfi_register rbp, r13\n"
        ".irp r, rbx, r12, r13, r14, r15; .cfi_undefined \\r; .endr\n"
        "call *%rsi\n"
        "pop %r13; pop %r12; pop %rbx\n"
#else
        "stp x19, x20, [sp, -32]!; stp x21, x30, [sp, 16]\n"
        "mov x19, x2; mov x20, x3; mov x21, x4\n"
        ".cfi_def_cfa x19, 0; .cfi_register x30, x20; .cfi_register x29, x21\n"
        ".irp r, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28; .cfi_undefined \\r; .endr\n"
        "blr x1\n"
        "ldp x21, x30, [sp, 16]; ldp x19, x20, [sp], 32\n"
#endif
        "ret\n"
        ".cfi_endproc\n"
        ".size blocked_in_core, . - blocked_in_core\n"
        ".popsection\n");

void sleep_in_view(uint32_t *word, uint32_t seen, int64_t nanoseconds) {
    int saved = errno;
    struct nap nap = {.word = word, .seen = seen};
    clock_gettime(CLOCK_MONOTONIC, &nap.deadline);
    nanoseconds += nap.deadline.tv_nsec;
    nap.deadline.tv_sec += nanoseconds / SECOND;
    nap.deadline.tv_nsec = nanoseconds % SECOND;
    if (defers_signals) admit_signals();
    blocked_in_core(&nap, take_nap, caller.stack, caller.code, caller.frame);
    if (defers_signals) defer_signals();
    errno = saved;
}
