/* SA_RESTART covers calls such as read and an untimed futex wait. Sleeps, polls
 * and timed waits fail with EINTR all the same, and a long write stops short. */
#include "threads/resume.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include "base/kernel.h"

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

static int socket_option(long socket, int option) {
    int value = 0;
    socklen_t size = sizeof value;
    KERNEL(getsockopt, socket, SOL_SOCKET, option, &value, &size);
    return value;
}

static bool receives_all(long socket, long flags) {
    return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && socket_option(socket, SO_TYPE) == SOCK_STREAM;
}

/* Moves what lies past the first done bytes of some buffers, and returns the new total. The call is write, sendto, recvfrom or pwritev2. */
static long move_buffers(long number, long fd, const struct iovec *buffers, size_t count, long flags, long done) {
    size_t end = 0;
    for (const struct iovec *b = buffers; b < buffers + count && (size_t)done >= end; b++) {
        if ((end += b->iov_len) <= (size_t)done) continue;
        struct iovec rest = {(char *)b->iov_base + b->iov_len - (end - done), end - done};
        long more = number == SYS_pwritev2 ? KERNEL(pwritev2, fd, &rest, 1, -1, -1, flags)
                                           : kernel_call(number, fd, (long)rest.iov_base, (long)rest.iov_len, flags, 0, 0);
        if (more > 0) done += more;
    }
    return done;
}

/* The message's address and control data went with its first byte. */
static long send_rest(long socket, const struct msghdr *message, long flags, long done) {
    return move_buffers(SYS_sendto, socket, message->msg_iov, message->msg_iovlen, flags & ~MSG_FASTOPEN, done);
}

static size_t length_of(const struct msghdr *message) {
    size_t length = 0;
    for (size_t i = 0; i < message->msg_iovlen; i++) length += message->msg_iov[i].iov_len;
    return length;
}

/* Finishes a call that blocks until it has moved all its bytes or messages, and returns how many that makes. */
static long move_rest(const struct blocked_call *call, long done) {
    const long *a = call->arguments;
    const struct iovec whole = {(void *)a[1], (size_t)a[2]}, *buffers = (const struct iovec *)a[1];
    const struct msghdr *message = (const struct msghdr *)a[1];
    struct mmsghdr *messages = (struct mmsghdr *)a[1];
    long more = 0;
    switch (call->number) {
    case SYS_write: return move_buffers(SYS_write, a[0], &whole, 1, 0, done);
    case SYS_writev: return move_buffers(SYS_write, a[0], buffers, (unsigned)a[2], 0, done);
    case SYS_pwritev2: return a[3] == -1 ? move_buffers(SYS_pwritev2, a[0], buffers, (unsigned)a[2], a[5], done) : done;
    case SYS_sendto: return move_buffers(SYS_sendto, a[0], &whole, 1, a[3] & ~MSG_FASTOPEN, done);
    case SYS_sendmsg: return send_rest(a[0], message, a[2], done);
    case SYS_recvfrom: return receives_all(a[0], a[3]) ? move_buffers(SYS_recvfrom, a[0], &whole, 1, a[3], done) : done;
    case SYS_recvmsg:
        /* The kernel has overwritten the size of the control buffer, so going on could drop a descriptor. */
        if (!receives_all(a[0], a[2]) || (message->msg_control && socket_option(a[0], SO_DOMAIN) == AF_UNIX)) return done;
        return move_buffers(SYS_recvfrom, a[0], message->msg_iov, message->msg_iovlen, a[2], done);
    case SYS_sendfile:
        if (done < a[3]) more = KERNEL(sendfile, a[0], a[1], a[2], a[3] - done);
        break;
    case SYS_sendmmsg: {
        struct mmsghdr *last = &messages[done - 1];
        last->msg_len = (unsigned)send_rest(a[0], &last->msg_hdr, a[3], last->msg_len);
        if (last->msg_len == length_of(&last->msg_hdr)) more = KERNEL(sendmmsg, a[0], messages + done, a[2] - done, a[3]);
        break;
    }
    case SYS_recvmmsg:
        if (done >= (unsigned)a[2] || a[3] & MSG_WAITFORONE) break;
        socket_option(a[0], SO_ERROR); /* which clears the interruption, if Linux has kept it there */
        more = KERNEL(recvmmsg, a[0], messages + done, a[2] - done, a[3], a[4]);
    }
    return more > 0 ? done + more : done;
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
    } else if (result > 0 && !takes_signal(context)) {
        restore_mask(context);
        RESULT(&context->uc_mcontext) = move_rest(seen, result);
    }
}
