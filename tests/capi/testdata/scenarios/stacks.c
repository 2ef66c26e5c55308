/* A signal handler has as much stack inside a library call as outside, and a guard behind it. */
#include "scenario.h"

#include <alloca.h>
#include <sys/resource.h>
#include <time.h>

static size_t frame_size;
static __thread char *own_frame;
static __thread volatile sig_atomic_t handled, handled_in_core;

static void use_frame(int signal) {
    char here;
    bool in_core = labs(own_frame - &here) > 64 << 10;
    if (in_core) { /* only the far end, as a frame that could leap a guard */
        volatile char *frame = alloca(frame_size);
        frame[0] = (char)signal;
    }
    handled++, handled_in_core += in_core;
}

/* Reduces until it has been interrupted often enough. Under ulimit -v, a thread may take its signals only outside the core. */
static void *reduce_under_fire(void *unused) {
    static long source[4096], sums[4096];
    char here;
    struct rlimit space;
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM, ._sigev_un._tid = gettid()};
    own_frame = &here;
    EXPECT(getrlimit(RLIMIT_AS, &space) == 0 && sigaction(SIGALRM, &(struct sigaction){.sa_handler = use_frame}, NULL) == 0);
    EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    EXPECT(timer_settime(timer, 0, &(struct itimerspec){{0, 500000}, {0, 500000}}, NULL) == 0);
    while (handled_in_core < 10 && (space.rlim_cur == RLIM_INFINITY || handled < 100)) {
        source[4095]++;
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, sums, source, 4096);
        EXPECT(sums[4095] == source[4095]);
    }
    timer_delete(timer);
    return unused;
}

static void run_thread(size_t stack_size, void *(*function)(void *)) {
    pthread_t thread;
    pthread_attr_t attributes;
    EXPECT(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, stack_size) == 0);
    EXPECT(pthread_create(&thread, &attributes, function, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

/* The argument is the handler's frame in KiB. */
SCENARIO(handler_on_main_thread) {
    frame_size = (size_t)atol(argument) << 10;
    reduce_under_fire(NULL);
}

/* Each thread inherits the goroutine of the one before. The last has 1 MiB, and the frame that the argument gives. */
SCENARIO(handler_on_threads) {
    static const size_t sizes[] = {256 << 10, 8 << 20, 512 << 10, 200 << 20, 16 << 20};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        frame_size = sizes[i] - (64 << 10);
        run_thread(sizes[i], reduce_under_fire);
    }
    frame_size = (size_t)atol(argument) << 10;
    run_thread(1 << 20, reduce_under_fire);
}

enum { CROWD = 1000 };
static long go_ahead;
static pthread_barrier_t together;

static void *wait_in_core(void *unused) {
    pthread_barrier_wait(&together);
    shmem_long_wait_until(&go_ahead, SHMEM_CMP_EQ, 1);
    return unused;
}

/* The threads sleep a few times each. When they queued for Go's runtime, it was hundreds of times. */
SCENARIO(first_calls_of_a_crowd) {
    static pthread_t threads[CROWD];
    struct rusage usage;
    pthread_barrier_init(&together, NULL, CROWD + 1);
    for (int i = 0; i < CROWD; i++) EXPECT(pthread_create(&threads[i], NULL, wait_in_core, NULL) == 0);
    pthread_barrier_wait(&together);
    usleep(20000);
    shmem_long_atomic_set(&go_ahead, 1, me);
    for (int i = 0; i < CROWD; i++) pthread_join(threads[i], NULL);
    EXPECT(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_nvcsw < 30 * CROWD);
}
