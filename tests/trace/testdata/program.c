/* Makes traffic that the tests know. Its first argument picks which. */
#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <upc_atomic.h>

static long data[100], buffer[100], calls;
static double real;
static uint64_t flag;
static int next;

/* None of these is in a trace. */
static void ask(shmem_team_t team, shmem_ctx_t context) {
    int answer, me = _my_pe();
    char name[SHMEM_MAX_NAME_LEN];
    shmem_team_config_t config;
    shmem_info_get_version(&answer, &answer);
    shmem_info_get_name(name);
    shmem_query_initialized(&answer);
    shmem_query_thread(&answer);
    if (shmem_ctx_get_team(context, &team) || shmem_team_get_config(team, 0, &config) || shmem_team_n_pes(team) != _num_pes()) abort();
    if (shmem_team_translate_pe(team, shmem_team_my_pe(team), SHMEM_TEAM_WORLD) != me) abort();
    if (!shmem_pe_accessible(next) || !shmem_addr_accessible(data, next)) abort();
    if (shmem_ptr(data, me) != shmem_team_ptr(SHMEM_TEAM_WORLD, data, me)) abort();
}

static void use_shmem(int size) {
    for (int i = 0; i < 3; i++) shmem_p(data, shmem_g(data + 1, next), next);
    shmem_long_put(data + 10, buffer, 10, next);
    shmem_getmem(buffer, data + 10, 5, next);
    shmem_ibput32(data + 20, buffer, 3, 2, 2, 3, next);
    shmem_long_put_signal(data + 40, buffer, 3, &flag, 1, SHMEM_SIGNAL_ADD, next);
    shmem_signal_wait_until(&flag, SHMEM_CMP_EQ, 1);
    if (shmem_signal_fetch(&flag) != 1) abort();
    shmem_quiet();
    shmem_set_lock(data + 99);
    shmem_clear_lock(data + 99);
    shmem_barrier_all();

    shmem_team_t backwards;
    shmem_ctx_t context;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, size - 1, -1, size, NULL, 0, &backwards);
    shmem_team_create_ctx(backwards, 0, &context);
    ask(backwards, context);
    shmem_ctx_long_atomic_fetch_inc(context, data + 50, size - 1 - next);
    shmem_long_sum_reduce(backwards, buffer, data + 60, 10);
    shmem_free(shmem_malloc(64));

    double one = 1;
    upc_atomic_relaxed(upc_all_atomicdomain_alloc(UPC_DOUBLE, UPC_ADD, 0), NULL, UPC_ADD, &real, next, &one, NULL);

    /* The program has no child but its own, whose calls are not the PE's. */
    int initialized;
    if (fork() == 0) shmem_query_initialized(&initialized), exit(0);
    if (wait(NULL) < 0 || wait(NULL) >= 0) abort();
}

static void *flood(void *unused) {
    for (long i = 0; i < calls; i++) shmem_long_p(data, i, next);
    return unused;
}

static void call_and_wake(int signal) {
    (void)signal;
    shmem_fence();
    flag = 1;
}

int main(int argc, char **argv) {
    shmem_init();
    int me = shmem_my_pe(), size = shmem_n_pes();
    next = (me + 1) % size;
    if (strcmp(argv[1], "shmem") == 0) {
        use_shmem(size);
    } else if (strcmp(argv[1], "flood") == 0 && argc == 4) { /* from so many threads, so many calls each, twice over */
        pthread_t threads[atoi(argv[2])];
        struct timespec start, end;
        calls = atol(argv[3]) / 2;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int round = 0; round < 2; round++) {
            for (int i = 0; i < atoi(argv[2]); i++) pthread_create(&threads[i], NULL, flood, NULL);
            for (int i = 0; i < atoi(argv[2]); i++) pthread_join(threads[i], NULL);
        }
        clock_gettime(CLOCK_MONOTONIC, &end);
        printf("%.1f ns\n", ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / calls / 2);
    } else if (strcmp(argv[1], "count") == 0) {
        for (int i = 0; i < 150000; i++) shmem_long_atomic_inc(data, i % size);
        shmem_barrier_all();
        if (data[0] != 150000) abort();
        if (me == 0) puts("counted");
    } else if (strcmp(argv[1], "crash") == 0) {
        shmem_long_put(data, (long *)8, 10, next);
    } else if (strcmp(argv[1], "exit") == 0) {
        shmem_global_exit(3);
    } else if (strcmp(argv[1], "stuck") == 0) {
        if (me == 0) pause();
    } else if (strcmp(argv[1], "handler") == 0) {
        signal(SIGUSR1, call_and_wake);
        shmem_signal_wait_until(&flag, SHMEM_CMP_EQ, 1);
    } else if (strcmp(argv[1], "probed") == 0) {
        shmem_double_p(&real, 1.5, me);
        data[7] = -5;
        printf("old %ld\n", shmem_long_atomic_fetch_add(data + 7, -2, me));
        shmem_long_iput(data + 10, buffer, 2, 3, 4, next);
    }
    shmem_finalize();
}
