/* The program's signals work as they would beside a library written in C. */
#include "scenario.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

static volatile sig_atomic_t handled;

static void count(int signal) { (void)signal, handled++; }

static void handle(int signal, void (*handler)(int), int flags) {
    EXPECT(sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) == 0);
}

static void alarm_every(int microseconds) {
    EXPECT(setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL) == 0);
}

struct settings {
    struct {
        void (*handler)(int);
        int flags, blocked;
    } signals[NSIG];
    struct rlimit limits[RLIM_NLIMITS];
    stack_t alternate;
};

static void read_settings(struct settings *s) {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action = {0};
        sigaction(signal, NULL, &action);
        s->signals[signal].handler = action.sa_handler;
        s->signals[signal].flags = action.sa_flags & (SA_ONSTACK | SA_RESTART | SA_SIGINFO);
        s->signals[signal].blocked = sigismember(&mask, signal);
    }
    for (int i = 0; i < RLIM_NLIMITS; i++) getrlimit(i, &s->limits[i]);
    sigaltstack(NULL, &s->alternate);
}

BARE_SCENARIO(settings_unchanged) {
    static struct settings before, after;
    struct rlimit files;
    sigset_t some;
    sigemptyset(&some), sigaddset(&some, SIGUSR1), sigaddset(&some, SIGBUS), sigaddset(&some, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &some, NULL);
    handle(SIGALRM, count, 0), handle(SIGSEGV, count, 0), handle(SIGURG, count, SA_RESTART), handle(SIGHUP, SIG_IGN, 0);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = 200;
    EXPECT(setrlimit(RLIMIT_NOFILE, &files) == 0);
    read_settings(&before);
    start();
    shmem_free(shmem_malloc(1 << 20));
    read_settings(&after);
    EXPECT(!memcmp(before.signals, after.signals, sizeof after.signals));
    EXPECT(!memcmp(before.limits, after.limits, sizeof after.limits));
    EXPECT(before.alternate.ss_flags == after.alternate.ss_flags && before.alternate.ss_sp == after.alternate.ss_sp);
    shmem_finalize();
}

/* No thread of the library takes a signal that the program has blocked. */
SCENARIO(sigwait) {
    const int signals[] = {SIGUSR1, SIGTERM, SIGINT, SIGALRM, SIGURG, SIGPIPE, SIGCHLD, SIGPROF, SIGSTKFLT, SIGRTMIN};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        sigset_t one;
        sigemptyset(&one), sigaddset(&one, signals[i]);
        pthread_sigmask(SIG_BLOCK, &one, NULL);
        kill(getpid(), signals[i]);
        for (int round = 0; round < 200; round++) shmem_free(shmem_malloc(1 << 20));
        EXPECT(sigtimedwait(&one, NULL, &(struct timespec){0}) == signals[i]);
    }
}

SCENARIO(broken_pipe) {
    int ends[2];
    if (me != 1) return;
    if (*argument) handle(SIGPIPE, count, 0);
    EXPECT(pipe(ends) == 0 && close(ends[0]) == 0);
    EXPECT(write(ends[1], "", 1) == -1 && errno == EPIPE && handled == 1);
}

static sigjmp_buf recovery;
static void recover(int signal) { siglongjmp(recovery, signal); }

static int overflow_stack(int depth) {
    volatile char frame[1024];
    frame[0] = (char)depth;
    return depth < 0 ? 0 : overflow_stack(depth + 1) + frame[0];
}

BARE_SCENARIO(own_segv_handler) {
    static char alternate[1 << 16];
    volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
    if (!strcmp(argument, "after")) start();
    EXPECT(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    handle(SIGSEGV, recover, SA_ONSTACK);
    if (!strcmp(argument, "before")) start();
    while (handled < 6) {
        if (sigsetjmp(recovery, 1) == SIGSEGV) handled++;
        else EXPECT((handled % 2 ? overflow_stack(0) : *forbidden) && !"a fault");
        pass_around(shmem_malloc(8));
    }
    shmem_finalize();
}

static void use_large_frame(int signal) {
    volatile char frame[256 << 10];
    for (size_t i = 0; i < sizeof frame; i += 2048) frame[i] = (char)signal;
    handled++;
}

BARE_SCENARIO(frequent_alarms) {
    static long token, source[500], sums[500];
    static int enough, all_enough;
    handle(SIGALRM, use_large_frame, 0);
    alarm_every(100);
    start();
    for (long round = 1; !all_enough; round++) {
        long *block = shmem_malloc(8 * (size_t)round);
        source[499] = round + me;
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, sums, source, 500);
        EXPECT(sums[499] == round * n + n * (n - 1) / 2);
        shmem_long_atomic_set(&token, round, next);
        shmem_long_wait_until(&token, SHMEM_CMP_EQ, round);
        pass_around(&block[round - 1]);
        shmem_free(block);
        enough = handled > 3000 && round > 100;
        shmem_int_min_reduce(SHMEM_TEAM_WORLD, &all_enough, &enough, 1);
    }
    shmem_finalize();
    alarm_every(0);
}

/* While system blocks SIGCHLD, any other thread may run its handler. */
SCENARIO(child_handler) {
    handle(SIGCHLD, use_large_frame, SA_RESTART);
    while (handled < 20) EXPECT(system(":") == 0);
    pass_around(shmem_malloc(8));
}

/* A handler's stores to globals are not lost while init moves them. */
static char moved[32 << 20];
static __thread long alarms;
static void count_twice(int signal) { (void)signal, alarms++, ++*(volatile char *)moved; }

BARE_SCENARIO(alarms_during_init) {
    memset(moved + 1, 1, sizeof moved - 1);
    handle(SIGALRM, count_twice, 0);
    alarm_every(200);
    start();
    alarm_every(0);
    EXPECT(moved[0] == (char)alarms);
    shmem_finalize();
}

static void call_exit(int signal) { (void)signal, exit(7); }
static void call_global_exit(int signal) { (void)signal, shmem_global_exit(7); }

/* PE 1 is signalled once it has blocked. */
static void interrupt_blocked(void (*handler)(int)) {
    static long pid;
    pid = getpid();
    handle(SIGUSR1, handler, 0);
    if (me == 1) printf("unflushed");
    shmem_barrier_all();
    if (me == 1) block(argument);
    pid_t target = (pid_t)shmem_long_g(&pid, 1);
    await_asleep(target);
    kill(target, SIGUSR1);
    for (;;) pause();
}

SCENARIO(exit_in_handler) { interrupt_blocked(call_exit); }
SCENARIO(global_exit_in_handler) { interrupt_blocked(call_global_exit); }

/* For a debugger: stops PE 0 with SIGALRM when it has been blocked for a while. */
SCENARIO(blocked_until_alarm) {
    if (me != 0) for (;;) pause();
    handle(SIGALRM, count, 0);
    EXPECT(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {1, 50000}}, NULL) == 0);
    block(argument);
}
