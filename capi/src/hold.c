/* Each thread is sent a signal, whose handler waits to be released.
 *
 * A signal can make a system call fail. A sleeping thread's call is therefore
 * looked up first, for the handler to resume. A running thread might enter one
 * at any moment, so its signal comes from a timer on its own processor time,
 * which Linux fires on the way back to user code. */
#include "hold.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "ending.h"

enum { BUCKETS = 256 };

/* In nanoseconds. */
static const int64_t between_passes = 200000;
static const int64_t timer_patience = 200000000;    /* then running threads are signalled outright */
static const int64_t sleeper_patience = 400000000;  /* then a thread that sleeps through its signal is let lie */
static const int64_t silent_patience = 10000000000; /* then the wait is explained */
/* A thread that runs user code for so many hundredths of a second has blocked its signal. */
static const long deaf_ticks = 200;

static struct thread {
    struct thread *next;
    int id;
    enum { FOUND, TIMED, SIGNALLED } stage;
    int timer;                /* while TIMED */
    struct blocked_call seen; /* written before the signal is sent */
    bool held;                /* the handler sets it */
    long signalled_at;        /* in its ticks of user time */
    int64_t run_time;         /* at the last look */
    bool lies_asleep;         /* has not taken its signal, nor run since the look before */
} *buckets[BUCKETS];

static uint32_t released;
static int process, tasks; /* this process's id, and its folder of threads */

static struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} library_action;

/* The job can end at any moment, and its ending uses the signal too. */
static pthread_mutex_t signal_in_use = PTHREAD_MUTEX_INITIALIZER;

/* The C library's sigaction refuses the signal. Its action has the way back from a handler that unwinders know. */
static void set_handler(void (*handler)(int, siginfo_t *, void *)) {
    KERNEL(rt_sigaction, SIGSETXID, NULL, &library_action, KERNEL_MASK_SIZE);
    struct kernel_action action = {handler, library_action.flags | SA_SIGINFO | SA_ONSTACK | SA_RESTART, library_action.restorer, UINT64_MAX};
    KERNEL(rt_sigaction, SIGSETXID, &action, NULL, KERNEL_MASK_SIZE);
}

void take_over_signal(void (*handler)(int, siginfo_t *, void *)) {
    pthread_mutex_lock(&signal_in_use);
    set_handler(handler);
    pthread_mutex_unlock(&signal_in_use);
}

static struct thread *find_thread(int id) {
    struct thread *t = __atomic_load_n(&buckets[id % BUCKETS], __ATOMIC_ACQUIRE);
    while (t && t->id != id) t = t->next;
    return t;
}

/* Records are never freed, as a handler uses its own for as long as it sleeps. */
static struct thread *add_thread(int id) {
    enum { BATCH = 512 };
    static struct thread *spare, *end;
    if (spare == end) {
        long memory = KERNEL(mmap, NULL, BATCH * sizeof *spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory < 0) return NULL;
        spare = (struct thread *)memory, end = spare + BATCH;
    }
    spare->id = id, spare->next = buckets[id % BUCKETS];
    __atomic_store_n(&buckets[id % BUCKETS], spare, __ATOMIC_RELEASE);
    return spare++;
}

#define EACH_THREAD(t)                                                                            \
    for (int bucket = 0; bucket < BUCKETS; bucket++)                                              \
        for (struct thread *t = buckets[bucket]; t; t = t->next)

static void on_signal(int signal, siginfo_t *info, void *context) {
    if (info->si_code == SI_TKILL) { /* from setuid */
        library_action.handler(signal, info, context);
        return;
    }
    struct thread *self = find_thread((int)KERNEL(gettid));
    if (!self) return;
    /* The stack may be a global, so nothing is written to it from here until the release. */
    __atomic_store_n(&self->held, true, __ATOMIC_RELEASE); /* publishes the thread's writes; pairs with is_held */
    while (!__atomic_load_n(&released, __ATOMIC_ACQUIRE)) KERNEL(futex, &released, FUTEX_WAIT_PRIVATE, 0);
    resume_call(context, &self->seen);
}

static bool is_held(const struct thread *t) { return __atomic_load_n(&t->held, __ATOMIC_ACQUIRE); }

static int64_t read_clock(clockid_t clock) {
    struct timespec time = {0};
    KERNEL(clock_gettime, clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* As pthread_getcpuclockid makes it. */
static clockid_t processor_clock(int id) { return (clockid_t)(~(unsigned)id << 3 | 6); }

/* Reads a decimal number, or a hexadecimal one after 0x, and moves past the character that ends it. */
static long take_number(const char **text) {
    const char *c = *text;
    unsigned long n = 0, base = c[0] == '0' && c[1] == 'x' ? 16 : 10;
    for (c += base == 16 ? 2 : 0; *c > ' '; c++) n = n * base + (unsigned long)(*c <= '9' ? *c - '0' : *c - 'a' + 10);
    *text = c + (*c != 0);
    return (long)n;
}

enum { TEXT_SIZE = 512 };

/* Reads the start of a file in a thread's folder. */
static bool read_about(int id, const char *file, char text[TEXT_SIZE]) {
    char path[32], *start = path + 12, *end = start;
    for (; id > 0; id /= 10) *--start = (char)('0' + id % 10);
    for (*end++ = '/'; (*end++ = *file++);) continue;
    long fd = KERNEL(openat, tasks, start, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    long n = KERNEL(read, fd, text, TEXT_SIZE - 1);
    KERNEL(close, fd);
    text[n > 0 ? n : 0] = 0;
    return n > 0;
}

struct status {
    char state;
    long flags, user_ticks, threads;
};

static bool read_status(int id, struct status *status) {
    enum { STATE = 3, FLAGS = 9, USER_TIME = 14, THREADS = 20 }; /* as proc(5) numbers them */
    char text[TEXT_SIZE] = "";
    const char *next = NULL;
    if (!read_about(id, "stat", text)) return false;
    for (const char *c = text; *c; c++)
        if (*c == ')') next = c + 2; /* the name may hold one too */
    if (!next) return false;
    long fields[THREADS + 1];
    char state = *next;
    for (int i = STATE; i <= THREADS; i++) fields[i] = take_number(&next);
    *status = (struct status){state, fields[FLAGS], fields[USER_TIME], fields[THREADS]};
    return true;
}

/* A main thread that has exited stays listed, and so do io_uring's workers in the kernel. */
static bool runs_no_user_code(struct status status) {
    const long io_worker = 0x10;
    return status.state == 'Z' || status.flags & io_worker;
}

/* Returns false if the thread is known to be in no system call that sleeps. */
static bool note_blocked_call(struct thread *t) {
    char text[TEXT_SIZE] = "";
    if (!read_about(t->id, "syscall", text)) return true;
    if (text[0] < '0' || text[0] > '9') return false; /* "running", or -1 in a page fault */
    if (is_held(t)) return true;                      /* that is the handler's own call */
    const char *next = text;
    t->seen.number = take_number(&next);
    for (int i = 0; i < 6; i++) t->seen.arguments[i] = take_number(&next);
    t->seen.sp = take_number(&next), t->seen.pc = take_number(&next);
    return true;
}

static bool start_timer(struct thread *t) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGSETXID, ._sigev_un._tid = t->id};
    /* A timer that expires while it is being set would fire from here instead. */
    struct itimerspec soon = {.it_value.tv_nsec = 100000};
    if (KERNEL(timer_create, processor_clock(t->id), &event, &t->timer) != 0) return false;
    KERNEL(timer_settime, t->timer, 0, &soon);
    t->stage = TIMED;
    return true;
}

static void stop_timer(struct thread *t) {
    if (t->stage != TIMED) return;
    KERNEL(timer_delete, t->timer);
    t->stage = FOUND;
}

/* Takes the next step towards getting a thread its signal. */
static void send_signal(struct thread *t, struct status status, bool outright) {
    if (t->stage == TIMED && status.state == 'R' && !outright) return;
    stop_timer(t);
    siginfo_t info = {.si_signo = SIGSETXID, .si_code = SI_QUEUE};
    if (!note_blocked_call(t) && !outright && start_timer(t)) return;
    if (is_held(t) || KERNEL(rt_tgsigqueueinfo, process, t->id, SIGSETXID, &info) != 0) return;
    t->stage = SIGNALLED, t->signalled_at = status.user_ticks;
}

/* What one pass over the threads found. */
struct pass {
    int still, lying_asleep;
    int awaited;         /* one of the rest, or zero */
    const char *failure; /* what is wrong with that one */
};

static void visit(int id, int64_t waited, struct pass *pass) {
    struct thread *t = find_thread(id);
    struct status status;
    if (t && is_held(t)) {
        pass->still++;
        return;
    }
    if (t) t->lies_asleep = false;
    bool known = read_status(id, &status);
    if (known && runs_no_user_code(status)) {
        pass->still++;
        return;
    }
    if (!known) {
        /* It has just exited, and the next pass will not list it. */
    } else if (!t && !(t = add_thread(id))) {
        pass->failure = "cannot be held for lack of memory";
    } else if (t->stage != SIGNALLED) {
        send_signal(t, status, waited > timer_patience);
    } else if (status.user_ticks - t->signalled_at > deaf_ticks) {
        pass->failure = "keeps signal 33 blocked, which the C library reserves";
    } else {
        int64_t before = t->run_time;
        t->run_time = read_clock(processor_clock(id));
        t->lies_asleep = waited > sleeper_patience && status.state == 'S' && t->run_time == before && !is_held(t);
        pass->lying_asleep += t->lies_asleep;
        if (t->lies_asleep) return;
    }
    pass->awaited = id;
}

static struct pass visit_all(int self, int64_t waited) {
    struct pass pass = {.still = 1};
    _Alignas(struct dirent64) char entries[2048] = "";
    KERNEL(lseek, tasks, 0, SEEK_SET);
    for (long n; (n = KERNEL(getdents64, tasks, entries, sizeof entries)) > 0;) {
        for (const char *entry = entries; entry < entries + n; entry += ((const struct dirent64 *)entry)->d_reclen) {
            const char *name = ((const struct dirent64 *)entry)->d_name;
            int id = name[0] == '.' ? self : (int)take_number(&name);
            if (id != self) visit(id, waited, &pass);
            if (pass.failure) return pass;
        }
    }
    return pass;
}

static void explain_wait(call_t call, int awaited) {
    char line[200]; /* snprintf takes no lock */
    int n = snprintf(line, sizeof line, "shmem: PE %d: %s: still waiting for thread %d to pause while the globals are made symmetric\n",
                     job.info.rank, call->name, awaited);
    KERNEL(write, 2, line, n);
}

/* Returns the last pass. A listing can miss a thread while others come and go, so they are counted too. */
static struct pass hold_all(call_t call, int self) {
    int64_t progress_at = read_clock(CLOCK_MONOTONIC);
    bool explained = false;
    for (int most_still = 0;;) {
        int64_t now = read_clock(CLOCK_MONOTONIC);
        struct pass pass = visit_all(self, now - progress_at);
        struct status own;
        if (pass.failure || (!pass.awaited && read_status(self, &own) && own.threads == pass.still + pass.lying_asleep)) return pass;
        if (pass.still > most_still) most_still = pass.still, progress_at = now;
        if (!explained && now - progress_at > silent_patience) explain_wait(call, pass.awaited), explained = true;
        struct timespec pause = {.tv_nsec = between_passes};
        KERNEL(nanosleep, &pause);
    }
}

void with_threads_held(call_t call, void (*work)(void)) {
    int self = (int)KERNEL(gettid);
    struct status own;
    process = (int)KERNEL(getpid);
    tasks = (int)KERNEL(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (tasks < 0 || !read_status(self, &own))
        fail(call, "cannot pause the program's threads: /proc/self/task: %s", tasks < 0 ? strerror(-tasks) : "this thread cannot be read there");

    pthread_mutex_lock(&signal_in_use);
    if (__atomic_load_n(&job.ended, __ATOMIC_ACQUIRE)) {
        pthread_mutex_unlock(&signal_in_use);
        abandon_call();
    }
    set_handler(on_signal);

    struct pass last = hold_all(call, self);
    if (!last.failure) work();
    EACH_THREAD(t) {
        stop_timer(t);
        if (!last.failure && t->lies_asleep && read_clock(processor_clock(t->id)) != t->run_time)
            last.awaited = t->id, last.failure = "ran with signal 33 blocked, which the C library reserves";
    }

    /* The library's handler ignores a signal of ours that is still pending. */
    KERNEL(rt_sigaction, SIGSETXID, &library_action, NULL, KERNEL_MASK_SIZE);
    KERNEL(close, tasks);
    __atomic_store_n(&released, 1, __ATOMIC_RELEASE);
    KERNEL(futex, &released, FUTEX_WAKE_PRIVATE, INT_MAX);
    pthread_mutex_unlock(&signal_in_use);
    if (last.failure) fail(call, "cannot pause the program's threads to make its globals symmetric: thread %d %s", last.awaited, last.failure);
}
