/* A C++ stream that is stopped between a write and the emptying of its buffer would write that
 * buffer again at exit. So a thread stops only in the program's own code, or asleep in a call
 * that is no write. It is sent a signal until it is found there.
 *
 * A stopped thread may own any lock, so nothing here takes one. */
#include "threads/freeze.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/streams.h"
#include "threads/stop.h"
#include "threads/threads.h"

enum { LARGEST_PIPE = 1 << 20 };
/* A thread may live in a shared library. It stops there after so many signals, or so many steps away from a write. */
enum { MOST_SIGNALS = 400, MOST_STEPS = 10000 };
/* Enough to leave a stream's code, where that is linked into the program. Deeper calls than the write, such as the loader's, do not count. */
enum { LEAST_STEPS = 200 };
enum { LONGEST_WAIT = 1000000000 }; /* nanoseconds */

THREAD_LOCAL bool is_spared, was_asked_to_stop;

static enum __attribute__((packed)) answer { UNASKED, ASKED, SETTLED } *answers; /* by thread id */
static int thread_list;
static uint32_t thawed;
static bool is_late, may_step;
static THREAD_LOCAL int signals, steps, shallow_steps;
static THREAD_LOCAL uintptr_t stack_at_signal;
static uintptr_t program_start, program_end;

/* Where a signal found a thread. A call that is to be restarted has not begun. */
struct spot {
    uintptr_t pc, stack;
    bool before_call, after_call; /* to the kernel */
    long number, descriptor, result;
};

#ifdef __x86_64__
static bool is_syscall(const uint8_t *code) { return code[0] == 0x0f && code[1] == 0x05; }

static struct spot spot_of(const mcontext_t *context) {
    const greg_t *registers = context->gregs;
    const uint8_t *pc = (const uint8_t *)registers[REG_RIP];
    bool starts_page = (uintptr_t)pc % 4096 < 2;
    return (struct spot){(uintptr_t)pc, (uintptr_t)registers[REG_RSP], is_syscall(pc), !starts_page && is_syscall(pc - 2),
                         registers[REG_RAX], registers[REG_RDI], registers[REG_RAX]};
}

/* Has SIGTRAP come after the thread's next instruction, or not, and reports whether it will. */
static bool set_stepping(ucontext_t *context, bool on) {
    enum { TRAP_FLAG = 0x100 };
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = on ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    if (on) sigdelset(&context->uc_sigmask, SIGTRAP);
    return on;
}
#else
static struct spot spot_of(const mcontext_t *context) {
    const uint32_t svc = 0xd4000001, *pc = (const uint32_t *)context->pc;
    bool starts_page = context->pc % 4096 == 0;
    return (struct spot){context->pc, context->sp, *pc == svc, !starts_page && pc[-1] == svc,
                         (long)context->regs[8], (long)context->regs[0], (long)context->regs[0]};
}

/* Only a debugger can step a thread here. */
static bool set_stepping(ucontext_t *context, bool on) {
    (void)context, (void)on;
    return false;
}
#endif

enum move { STOP, STEP, RUN_ON };

/* Signals hardly ever find a thread that mostly writes anywhere else, so it is led out of its stream step by step. */
static enum move choose_move(struct spot spot, bool is_step) {
    bool in_program = spot.pc >= program_start && spot.pc < program_end;
    if (!is_step) stack_at_signal = spot.stack;
    else if (spot.stack >= stack_at_signal) shallow_steps++;
    if (in_core) return RUN_ON; /* it leaves by itself, and would hold up Go's scheduler */
    if (spot.before_call && is_write(spot.number)) {
        KERNEL(fcntl, spot.descriptor, F_SETPIPE_SZ, LARGEST_PIPE); /* so that the write need not wait for a reader */
        return STEP;
    }
    if (spot.before_call) return is_step ? RUN_ON : STOP;
    if (is_step) return (in_program && shallow_steps > LEAST_STEPS) || ++steps > MOST_STEPS ? STOP : STEP;
    if (spot.after_call && spot.result == -EINTR) return STOP; /* it was asleep */
    if (spot.after_call && spot.result > 0) return STEP;
    return in_program || ++signals > MOST_SIGNALS || __atomic_load_n(&is_late, __ATOMIC_RELAXED) ? STOP : RUN_ON;
}

static void answer(enum answer answer) { __atomic_store_n(&answers[KERNEL(gettid)], answer, __ATOMIC_SEQ_CST); }

static void stop_until_thawed(void) {
    uint32_t level = is_main_thread() ? ALL_THREADS : ALL_BUT_MAIN;
    signals = steps = shallow_steps = 0;
    do { /* the next freeze may have begun, and have taken the old answer */
        answer(SETTLED);
        stay_stopped(&thawed, level);
        answer(UNASKED);
    } while (__atomic_load_n(&thawed, __ATOMIC_SEQ_CST) < level);
}

static void on_signal(int number, siginfo_t *info, void *argument) {
    ucontext_t *context = argument;
    bool is_step = number == SIGTRAP;
    if (is_step && info->si_code != TRAP_TRACE) { /* the program's own */
        signal(SIGTRAP, SIG_DFL);
        raise(SIGTRAP);
    } else if (is_spared || runs_for_core()) {
        set_stepping(context, false);
        answer(SETTLED);
    } else {
        was_asked_to_stop = true;
        enum move move = choose_move(spot_of(&context->uc_mcontext), is_step);
        bool will_trap = set_stepping(context, move == STEP && may_step);
        if (move == STOP) stop_until_thawed();
        else if (!will_trap) answer(UNASKED);
    }
}

/* The executable comes first. */
static int find_program(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++)
        if (p->p_type == PT_LOAD && p->p_flags & PF_X) program_start = object->dlpi_addr + p->p_vaddr, program_end = program_start + p->p_memsz;
    return 1;
}

static bool prepare(void) {
    void *table = mmap(NULL, MOST_THREAD_IDS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (table == MAP_FAILED) return false;
    answers = table;
    hold_closed_streams();
    thread_list = open_thread_list();
    dl_iterate_phdr(find_program, NULL);
    struct sigaction on_step = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&on_step.sa_mask);
    may_step = !is_debugged() && sigaction(SIGTRAP, &on_step, NULL) == 0;
    release_closed_streams();
    take_over_signal(on_signal);
    prctl(PR_SET_TIMERSLACK, 1); /* the core's threads have much */
    return true;
}

struct round {
    bool is_last, awaits_reader;
};

static bool ask(int id, void *argument) {
    struct round *round = argument;
    struct blocked_call call;
    enum answer answer = __atomic_load_n(&answers[id], __ATOMIC_SEQ_CST);
    if (answer == SETTLED || (id == KERNEL(getpid) && state_of(id) == GONE)) return true;
    round->is_last = false;
    if (read_blocked_call(id, &call) == IN_CALL && destination_of(&call) == JOB_OUTPUT) round->awaits_reader = true;
    if (answer == UNASKED && __atomic_compare_exchange_n(&answers[id], &answer, ASKED, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) signal_thread(id);
    return true;
}

void freeze_threads(void) {
    if (!answers && !prepare()) return;
    __atomic_store_n(&thawed, NO_THREADS, __ATOMIC_SEQ_CST);
    for (int64_t waited = 0;;) {
        int64_t began = read_clock(CLOCK_MONOTONIC);
        struct round round = {.is_last = true};
        __atomic_store_n(&is_late, waited > LONGEST_WAIT, __ATOMIC_RELAXED);
        each_thread(thread_list, ask, &round);
        if (round.is_last || waited > LONGEST_WAIT) break;
        usleep(round.awaits_reader ? 10000 : 100);
        if (!round.awaits_reader) waited += read_clock(CLOCK_MONOTONIC) - began;
    }
}

void thaw_threads(enum thaw which) { let_go(&thawed, which); }

void await_thaw(void) { stay_stopped(&thawed, ALL_BUT_MAIN); }

enum thaw thawed_threads(void) { return __atomic_load_n(&thawed, __ATOMIC_RELAXED); }
