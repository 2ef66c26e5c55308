/* Each thread is sent a signal until its handler finds it in a good place to stay.
 * A stopped thread may own any lock, so nothing here takes one. */
#include "freeze.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "hold.h"
#include "streams.h"

enum { MOST_THREAD_IDS = 1 << 22 };
/* In milliseconds. For the first, a thread in a shared library is let run. */
enum { CHOOSY_TIME = 50, PATIENCE = 200 };

THREAD_LOCAL bool is_spared;

static enum __attribute__((packed)) answer { UNASKED, ASKED, SETTLED } *answers; /* by thread id */
static uint32_t thawed;
static bool is_choosy = true;
static uintptr_t program_start, program_end;

void sleep_for(int milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}

/* Where a signal found a thread. A call that is to be restarted has not begun. */
struct spot {
    uintptr_t pc;
    bool before_call, after_call; /* to the kernel */
    long number, result;
};

static struct spot spot_of(const mcontext_t *registers) {
#ifdef __x86_64__
    /* The instruction leaves the address of the next in rcx. */
    greg_t pc = registers->gregs[REG_RIP], next = registers->gregs[REG_RCX], rax = registers->gregs[REG_RAX];
    return (struct spot){(uintptr_t)pc, next == pc + 2, next == pc, rax, rax};
#else
    const uint32_t svc = 0xd4000001, *pc = (const uint32_t *)registers->pc;
    bool starts_page = registers->pc % 4096 == 0;
    return (struct spot){registers->pc, *pc == svc, !starts_page && pc[-1] == svc, (long)registers->regs[8], (long)registers->regs[0]};
#endif
}

/* A stream that is stopped in a write, or just after one, would write its buffer again at exit. */
static bool may_stop_at(struct spot spot) {
    if (spot.after_call && spot.result == -EINTR) return true; /* it was asleep */
    if (spot.after_call && spot.result > 0) return false;
    if (spot.before_call) return spot.number != SYS_write && spot.number != SYS_writev;
    return (spot.pc >= program_start && spot.pc < program_end) || !__atomic_load_n(&is_choosy, __ATOMIC_RELAXED);
}

static bool is_core_thread(void) {
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return strcmp(name, CORE_THREAD_NAME) == 0;
}

static void on_signal(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    int saved = errno;
    bool runs_on = is_spared || is_core_thread();
    /* A thread in the core leaves by itself, and would hold up Go's scheduler. */
    bool stops = !runs_on && !in_core && may_stop_at(spot_of(&((ucontext_t *)context)->uc_mcontext));
    __atomic_store_n(&answers[syscall(SYS_gettid)], runs_on || stops ? SETTLED : UNASKED, __ATOMIC_RELEASE);
    uint32_t awaited = is_main_thread() ? ALL_THREADS : ALL_BUT_MAIN;
    for (uint32_t seen; stops && (seen = __atomic_load_n(&thawed, __ATOMIC_ACQUIRE)) < awaited;) sleep_on(&thawed, seen);
    errno = saved;
}

/* The executable comes first. */
static int find_program(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++)
        if (p->p_type == PT_LOAD && p->p_flags & PF_X) program_start = object->dlpi_addr + p->p_vaddr, program_end = program_start + p->p_memsz;
    return 1;
}

/* Reports whether all threads have settled. */
static bool ask_threads(int tasks) {
    _Alignas(struct dirent64) char entries[4096];
    bool settled = true;
    lseek(tasks, 0, SEEK_SET);
    for (long n; (n = syscall(SYS_getdents64, tasks, entries, sizeof entries)) > 0;) {
        for (const char *entry = entries; entry < entries + n; entry += ((const struct dirent64 *)entry)->d_reclen) {
            int id = atoi(((const struct dirent64 *)entry)->d_name);
            enum answer answer = id > 0 ? __atomic_load_n(&answers[id], __ATOMIC_ACQUIRE) : SETTLED;
            settled &= answer == SETTLED;
            if (answer != UNASKED) continue;
            __atomic_store_n(&answers[id], ASKED, __ATOMIC_RELAXED);
            syscall(SYS_tgkill, getpid(), id, SIGSETXID);
        }
    }
    return settled;
}

static int64_t now_in_milliseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

void freeze_threads(void) {
    answers = mmap(NULL, MOST_THREAD_IDS, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (answers == MAP_FAILED) return;
    hold_closed_streams();
    int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    release_closed_streams();
    dl_iterate_phdr(find_program, NULL);
    take_over_signal(on_signal);
    prctl(PR_SET_TIMERSLACK, 1); /* the core's threads have much */
    for (int64_t began = now_in_milliseconds(), waited = 0; waited < PATIENCE && !ask_threads(tasks); waited = now_in_milliseconds() - began) {
        __atomic_store_n(&is_choosy, waited < CHOOSY_TIME, __ATOMIC_RELAXED);
        usleep(100);
    }
    close(tasks);
}

void thaw_threads(enum thaw which) {
    __atomic_store_n(&thawed, which, __ATOMIC_RELEASE);
    wake(&thawed, UINT32_MAX);
}
