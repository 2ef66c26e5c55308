/* Hiding a signal from the system call that it interrupted.
 *
 * SA_RESTART covers calls such as read and an untimed futex wait. Sleeps, polls
 * and timed waits fail with EINTR all the same, and a long write stops short. */
#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#include "hold.h"

enum { UNKNOWN = -1 };

#ifdef __x86_64__

/* The result takes the place of the call's number. */
#define RESULT(registers) (registers)->gregs[REG_RAX]

static bool is_returning_from(const mcontext_t *registers, const struct blocked_call *call) {
    static const int places[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    for (int i = 0; i < 6; i++)
        if (registers->gregs[places[i]] != call->arguments[i]) return false;
    return registers->gregs[REG_RIP] == call->pc && registers->gregs[REG_RSP] == call->sp;
}

static void issue_again(mcontext_t *registers, const struct blocked_call *call) {
    registers->gregs[REG_RAX] = call->number;
    registers->gregs[REG_RIP] -= 2;
}

/* Reads the number from "mov $number, %eax; syscall", which is how most calls are made. */
static long number_just_called(const mcontext_t *registers) {
    if (registers->gregs[REG_RCX] != registers->gregs[REG_RIP]) return UNKNOWN; /* as the instruction leaves it */
    const unsigned char *code = (const unsigned char *)registers->gregs[REG_RIP] - 7;
    return code[5] == 0x0f && code[6] == 0x05 && code[0] == 0xb8 && !code[3] && !code[4] ? code[1] | code[2] << 8 : UNKNOWN;
}

#else

/* The result takes the place of the first argument. */
#define RESULT(registers) (registers)->regs[0]

static bool is_returning_from(const mcontext_t *registers, const struct blocked_call *call) {
    for (int i = 1; i < 6; i++)
        if ((long)registers->regs[i] != call->arguments[i]) return false;
    return (long)registers->pc == call->pc && (long)registers->sp == call->sp;
}

static void issue_again(mcontext_t *registers, const struct blocked_call *call) {
    registers->regs[0] = (unsigned long)call->arguments[0];
    registers->pc -= 4;
}

static long number_just_called(const mcontext_t *registers) {
    const uint32_t svc = 0xd4000001;
    return ((const uint32_t *)registers->pc)[-1] == svc ? (long)registers->regs[8] : UNKNOWN;
}

#endif

/* Reports whether only the kernel knows how long the call has left. It forgets when the handler returns. */
static bool kernel_keeps_deadline(const struct blocked_call *call) {
    switch (call->number) {
    case SYS_restart_syscall:
    case SYS_nanosleep: return true;
    case SYS_clock_nanosleep: return !(call->arguments[1] & TIMER_ABSTIME);
    case SYS_futex: return (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && call->arguments[3];
#ifdef SYS_poll
    case SYS_poll: return (int)call->arguments[2] > 0;
#endif
    }
    return false;
}

static void restore_mask(const ucontext_t *context) { KERNEL(rt_sigprocmask, SIG_SETMASK, &context->uc_sigmask, NULL, KERNEL_MASK_SIZE); }

/* Runs the program's handlers for signals that came while the thread was held. They do interrupt its call. */
static bool takes_signal(const ucontext_t *context) {
    struct timespec no_time = {0};
    return KERNEL(ppoll, NULL, 0, &no_time, &context->uc_sigmask, KERNEL_MASK_SIZE) == -EINTR;
}

static void finish_sleep(ucontext_t *context) {
    restore_mask(context);
    RESULT(&context->uc_mcontext) = KERNEL(restart_syscall);
}

static void repeat(ucontext_t *context, const struct blocked_call *call) {
    /* An interrupted close has closed its descriptor. */
    if (call->number != SYS_close && !takes_signal(context)) issue_again(&context->uc_mcontext, call);
}

/* Reports whether the call blocks until it has moved all of its buffer. */
static bool moves_all(const struct blocked_call *call) {
    if (call->number == SYS_write || call->number == SYS_sendto) return true;
    int type = 0;
    socklen_t size = sizeof type;
    return call->number == SYS_recvfrom && (call->arguments[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
           KERNEL(getsockopt, call->arguments[0], SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

static void move_rest(ucontext_t *context, const struct blocked_call *call, long done) {
    const long *a = call->arguments;
    if (takes_signal(context)) return;
    restore_mask(context);
    long more = kernel_call(call->number, a[0], a[1] + done, a[2] - done, a[3], a[4], a[5]);
    if (more > 0) RESULT(&context->uc_mcontext) = done + more;
}

/* For a call that began between the look at the thread and the signal. */
static void resume_unseen(ucontext_t *context) {
    struct blocked_call call = {.number = number_just_called(&context->uc_mcontext)};
    if (call.number == UNKNOWN) return;
#ifdef __x86_64__
    repeat(context, &call);
#else
    for (int i = 1; i < 6; i++) call.arguments[i] = (long)context->uc_mcontext.regs[i];
    if (kernel_keeps_deadline(&call)) finish_sleep(context); /* which needs no first argument */
#endif
}

void resume_call(ucontext_t *context, const struct blocked_call *seen) {
    long result = (long)RESULT(&context->uc_mcontext);
    if (!is_returning_from(&context->uc_mcontext, seen)) {
        if (result == -EINTR) resume_unseen(context);
    } else if (result == -EINTR) {
        if (kernel_keeps_deadline(seen)) finish_sleep(context);
        else repeat(context, seen);
    } else if (result > 0 && result < seen->arguments[2] && moves_all(seen)) {
        move_rest(context, seen, result);
    }
}
