/* Threads and children that are there before shmem_init. */
#include "scenario.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

/* Initialized data is copied before the ballast, which leaves time for writes to be lost. */
static atomic_long counted = 1;
static struct {
    pthread_mutex_t mutex;
    long count;
} guarded = {PTHREAD_MUTEX_INITIALIZER, 1};
static char ballast[4 << 20];
static atomic_bool stop;

static void start_slowly(void) {
    for (size_t i = 0; i < sizeof ballast; i += 512) ((volatile char *)ballast)[i] = 1;
    start();
}

static pthread_t spawn(void *(*function)(void *), void *parameter) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, function, parameter) == 0);
    return thread;
}

static long result_of(pthread_t thread) {
    void *result;
    EXPECT(pthread_join(thread, &result) == 0);
    return (long)result;
}

static void *count_once(void *unused) {
    counted++;
    pthread_mutex_lock(&guarded.mutex);
    guarded.count++;
    pthread_mutex_unlock(&guarded.mutex);
    return unused;
}

static void *count(void *unused) {
    long times = 0;
    for (; !stop; times++) count_once(unused);
    return (void *)times;
}

static void *count_with_signals_blocked(void *unused) {
    sigset_t all;
    memset(&all, 0xff, sizeof all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    return count(unused);
}

static void *count_in_new_threads(void *unused) {
    long times = 0;
    for (; !stop; times++) result_of(spawn(count_once, unused));
    return (void *)times;
}

/* The C library sends the same signal for setuid as shmem_init does. */
static void *count_and_set_uid(void *unused) {
    long times = 0;
    for (; !stop; times++) count_once(unused), EXPECT(setuid(getuid()) == 0);
    return (void *)times;
}

static void *count_and_fork(void *unused) {
    long times = 0;
    for (; !stop; times++) {
        count_once(unused);
        pid_t child = fork();
        if (child == 0) atomic_store(&counted, -1), _exit(0);
        EXPECT(waitpid(child, NULL, 0) == child);
    }
    return (void *)times;
}

static void expect_counts(const pthread_t *threads, int how_many) {
    while (how_many > 0 && counted == 1) usleep(100);
    start_slowly();
    stop = true;
    long total = 1;
    for (int i = 0; i < how_many; i++) total += result_of(threads[i]);
    EXPECT(counted == total && guarded.count == total);
    pass_around(&guarded.count);
    shmem_finalize();
}

BARE_SCENARIO(counting_during_init) {
    void *(*counter)(void *) = !strcmp(argument, "masked")     ? count_with_signals_blocked
                               : !strcmp(argument, "spawning") ? count_in_new_threads
                               : !strcmp(argument, "setuid")   ? count_and_set_uid
                               : !strcmp(argument, "forking")  ? count_and_fork
                                                               : count;
    expect_counts((pthread_t[]){spawn(counter, NULL), spawn(counter, NULL)}, 2);
}

static pthread_t before_main;

__attribute__((constructor)) static void count_before_main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "counting_before_main")) before_main = spawn(count, NULL);
}

BARE_SCENARIO(counting_before_main) { expect_counts(&before_main, 1); }

static void *count_beside_init(void *unused) {
    expect_counts((pthread_t[]){spawn(count, unused)}, 1);
    exit(0);
}

BARE_SCENARIO(init_after_main_thread_exits) {
    spawn(count_beside_init, NULL);
    pthread_exit(NULL);
}

static pthread_t spawn_on(char *stack, size_t size, void *(*function)(void *)) {
    pthread_t thread;
    pthread_attr_t attributes;
    EXPECT(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, size) == 0);
    EXPECT(pthread_create(&thread, &attributes, function, NULL) == 0);
    return thread;
}

static _Alignas(4096) char global_stacks[2][1 << 20];

static void *init_on_global_stack(void *unused) {
    expect_counts((pthread_t[]){spawn_on(global_stacks[0], sizeof *global_stacks, count)}, 1);
    return unused;
}

BARE_SCENARIO(stacks_in_globals) { result_of(spawn_on(global_stacks[1], sizeof *global_stacks, init_on_global_stack)); }

BARE_SCENARIO(fork_before_init) {
    int go[2];
    char byte;
    EXPECT(pipe(go) == 0);
    pid_t child = fork();
    if (child == 0) _exit(read(go[0], &byte, 1) == 1 && counted++ == 1 ? 0 : 1);
    start();
    counted = 5;
    int status;
    EXPECT(write(go[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0 && counted == 5);
    shmem_finalize();
}

/* The parent stands by, as a supervisor would, and keeps its own globals. */
BARE_SCENARIO(init_in_child) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        expect_counts((pthread_t[]){spawn(count, NULL)}, 1);
        return;
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0 && counted == 1 && guarded.count == 1);
}

static volatile sig_atomic_t signalled;

static void note_signal(int signal) { signalled = signal; }

/* The signal is often there before the child has its own globals. */
SCENARIO(signal_to_new_child) {
    signal(SIGUSR1, note_signal);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            while (!signalled) usleep(100);
            _exit(0);
        }
        EXPECT(kill(child, SIGUSR1) == 0 && waitpid(child, NULL, 0) == child && !signalled);
    }
}

/* Blocked threads must not notice. */

enum { NAP_MS = 500, LONG_WRITE = 1 << 20 };
static const struct timespec nap = {.tv_nsec = NAP_MS * 1000000};
static sem_t posted, never_posted;
static int to_reader[2], from_writer[2], to_receiver[2];
static char received[4];

static double now_ms(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}

static bool in_nanosleep(void) { return nanosleep(&nap, NULL) == 0; }
static bool in_sleep(void) { return sleep(1) == 0; }
static bool in_poll(void) { return poll(NULL, 0, NAP_MS) == 0; }
static bool in_select(void) { return select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = NAP_MS * 1000}) == 0; }
static bool in_epoll(void) { return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, NAP_MS) == 0; }
static bool in_pause(void) { return pause() == -1 && signalled == SIGUSR1; }
static bool in_sem_wait(void) { return sem_wait(&posted) == 0; }
static bool in_read(void) { return read(to_reader[0], received, 2) == 2 && !memcmp(received, "ab", 2); }
static bool in_recv(void) { return recv(to_receiver[0], received + 2, 2, MSG_WAITALL) == 2 && !memcmp(received + 2, "cd", 2); }
static bool in_write(void) { return write(from_writer[1], ballast, LONG_WRITE) == LONG_WRITE; }

static bool in_sem_timedwait(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return sem_timedwait(&never_posted, &deadline) == -1 && errno == ETIMEDOUT;
}

static bool in_sigwait(void) {
    sigset_t wanted;
    sigemptyset(&wanted), sigaddset(&wanted, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    return sigwaitinfo(&wanted, NULL) == SIGUSR2;
}

static struct sleeper {
    const char *name;
    bool (*call)(void);
    int least_ms, signal;
    pthread_t thread;
    atomic_int id;
} sleepers[] = {
#define SLEEPER(call_, ms, signal_) {.name = #call_, .call = call_, .least_ms = ms, .signal = signal_}
    SLEEPER(in_nanosleep, NAP_MS, 0), SLEEPER(in_sleep, 1000, 0),    SLEEPER(in_poll, NAP_MS, 0),     SLEEPER(in_select, NAP_MS, 0),
    SLEEPER(in_epoll, NAP_MS, 0),     SLEEPER(in_pause, 0, SIGUSR1), SLEEPER(in_sigwait, 0, SIGUSR2), SLEEPER(in_sem_wait, 0, 0),
    SLEEPER(in_sem_timedwait, 0, 0),  SLEEPER(in_read, 0, 0),        SLEEPER(in_recv, 0, 0),          SLEEPER(in_write, 0, 0),
};
#define EACH_SLEEPER(s) for (struct sleeper *s = sleepers; s < sleepers + sizeof sleepers / sizeof *sleepers; s++)

static void *sleep_soundly(void *sleeper) {
    struct sleeper *s = sleeper;
    double began = now_ms();
    s->id = gettid();
    if (!s->call() || now_ms() - began < s->least_ms) failed(__FILE__, __LINE__, s->name);
    return NULL;
}

BARE_SCENARIO(sleeping_during_init) {
    signal(SIGUSR1, note_signal);
    EXPECT(sem_init(&posted, true, 0) == 0 && sem_init(&never_posted, false, 0) == 0);
    EXPECT(pipe(to_reader) == 0 && pipe(from_writer) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, to_receiver) == 0);
    EXPECT(write(to_receiver[1], "c", 1) == 1);
    EACH_SLEEPER(s) {
        s->thread = spawn(sleep_soundly, s);
        while (!s->id) sched_yield();
        await_asleep(s->id);
    }
    start_slowly();
    EXPECT(sem_post(&posted) == 0 && write(to_reader[1], "ab", 2) == 2 && write(to_receiver[1], "d", 1) == 1);
    char drained[4096];
    for (long left = LONG_WRITE; left > 0;) left -= read(from_writer[0], drained, sizeof drained);
    EACH_SLEEPER(s) {
        if (s->signal) await_asleep(s->id), pthread_kill(s->thread, s->signal);
        result_of(s->thread);
    }
    shmem_finalize();
}

static void *nap_often(void *unused) {
    while (!stop) {
        EXPECT(usleep(20) == 0 && poll(NULL, 0, 0) == 0);
        EXPECT(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 20}) == 0);
    }
    return unused;
}

BARE_SCENARIO(napping_during_init) {
    pthread_t threads[] = {spawn(nap_often, NULL), spawn(nap_often, NULL), spawn(nap_often, NULL)};
    start();
    stop = true;
    for (int i = 0; i < 3; i++) result_of(threads[i]);
    shmem_finalize();
}

/* Only a system call of the program's own can block every signal. */
static void *block_everything_until_told(void *notices) {
    uint64_t all = UINT64_MAX, before;
    char notice[200] = "";
    EXPECT(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all) == 0);
    count_once(NULL);
    EXPECT(read(*(int *)notices, notice, sizeof notice - 1) > 0);
    EXPECT(write(STDOUT_FILENO, notice, strlen(notice)) > 0);
    count_once(NULL);
    EXPECT(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all) == 0);
    return NULL;
}

BARE_SCENARIO(deaf_thread) {
    int notices[2];
    EXPECT(pipe(notices) == 0 && dup2(notices[1], STDERR_FILENO) == STDERR_FILENO);
    pthread_t thread = spawn(block_everything_until_told, notices);
    while (counted == 1) usleep(100);
    start();
    result_of(thread);
    EXPECT(counted == 3);
    shmem_finalize();
}
