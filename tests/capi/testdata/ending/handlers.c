/* The first argument says what each PE's exit handler does before it prints, and the second how the job ends.
 * With a third, PE 1 has returned from main by then. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *task;
static int me, worked, errors[2];
static long word;
static atomic_bool must_stop, has_stopped;
static sem_t finished;
static pthread_t worker;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

static void *work(void *unused) {
    if (!strcmp(task, "join-stopped")) shmem_long_wait_until(&word, SHMEM_CMP_EQ, 1);
    for (int i = 0; i < (!strcmp(task, "none") ? 3 : 32); i++) usleep(100000);
    worked = 1;
    return unused;
}

static void *read_for_ever(void *unused) {
    static char block[8 << 20];
    for (int zeros = open("/dev/zero", O_RDONLY); pread(zeros, block, sizeof block, 0) > 0;) continue;
    return unused;
}

static void *work_until_told(void *unused) {
    while (!must_stop) usleep(1000);
    has_stopped = 1;
    return unused;
}

static void *signal_late(void *unused) {
    while (!must_stop) usleep(1000);
    work(NULL);
    sem_post(&finished);
    return unused;
}

/* It stays in a write to a pipe that nobody reads. */
static void *fill_pipe(void *unused) {
    static char block[4096];
    int ends[2];
    if (pipe(ends) != 0) abort();
    while (write(ends[1], block, sizeof block) > 0) continue;
    return unused;
}

/* It swallows what the handler writes to standard error. */
static void *read_errors(void *unused) {
    static char block[4096];
    while (read(errors[0], block, sizeof block) > 0) continue;
    return unused;
}

static void redirect_errors(void) {
    if (pipe(errors) != 0 || dup2(errors[1], STDERR_FILENO) < 0) abort();
    pthread_create(&worker, NULL, read_errors, NULL);
}

static void hold_lock_until_told(void) {
    work_until_told(NULL);
    worked = 1;
    pthread_mutex_unlock(&held);
    for (;;) pause();
}

static void handler(void) {
    if (!strcmp(task, "_exit") && me == 1) fputs("<1>", stdout), fflush(stdout), _exit(0);
    if (!strcmp(task, "_exit") || !strcmp(task, "read") || !strcmp(task, "pipe") || !strcmp(task, "join-stopped")) worked = 1;
    for (must_stop = 1; !strcmp(task, "yield") && !(worked = has_stopped);) sched_yield();
    if (!strcmp(task, "sleep")) work(NULL);
    if (!strcmp(task, "lag")) sleep(me == shmem_n_pes() - 1 ? 3 : 0), worked = 1;
    if (!strcmp(task, "endless")) pause();
    if (!strcmp(task, "semaphore")) sem_wait(&finished);
    if (!strcmp(task, "flood") && me == 1) printf("%*s\n", 3 << 20, "");
    if (!strcmp(task, "own reader")) worked = fprintf(stderr, "%*s", 3 << 20, "") > 0;
    if (!strcmp(task, "flood")) worked = 1;
    if (!strcmp(task, "lock") || !strcmp(task, "main's lock")) pthread_mutex_lock(&held);
    if (!strncmp(task, "join", 4) && !pthread_equal(worker, pthread_self())) pthread_join(worker, NULL);
    if (worked) printf("<%d>", me);
}

int main(int argc, char **argv) {
    task = argv[1];
    shmem_init();
    me = shmem_my_pe();
    sem_init(&finished, 0, 0);
    atexit(handler);
    pthread_mutex_lock(&held);
    if (!strncmp(task, "join", 4) || !strcmp(task, "none")) pthread_create(&worker, NULL, work, NULL);
    if (!strcmp(task, "read")) pthread_create(&worker, NULL, read_for_ever, NULL);
    if (!strcmp(task, "yield")) pthread_create(&worker, NULL, work_until_told, NULL);
    if (!strcmp(task, "pipe")) pthread_create(&worker, NULL, fill_pipe, NULL);
    if (!strcmp(task, "own reader")) redirect_errors();
    if (!strcmp(task, "semaphore")) pthread_create(&worker, NULL, signal_late, NULL);
    shmem_barrier_all();
    if (!strcmp(task, "main's lock") && me == 1) hold_lock_until_told();
    if (!strcmp(task, "main's lock")) worked = !pthread_mutex_unlock(&held);
    if (argc > 3 && me == 1) return 0;
    if (argc > 3 && me == 0) usleep(300000);
    if (!strcmp(argv[2], "pthread_exit")) shmem_finalize(), pthread_exit(NULL);
    if (me == 0 && !strcmp(argv[2], "misuse")) shmem_long_p(&word, 1, -1);
    if (me == 0) shmem_global_exit(atoi(argv[2]));
    shmem_barrier_all();
}
