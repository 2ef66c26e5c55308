/* Starting and ending. */
#include "scenario.h"

#include <pshmem.h>

static long word;

static bool is_initialized(void) {
    int initialized;
    shmem_query_initialized(&initialized);
    return initialized;
}

SCENARIO(nothing) {}

SCENARIO(ring) { pass_around(&word), pass_around(shmem_malloc(8)); }

BARE_SCENARIO(repeated_init) {
    for (int i = 0; i < 20; i++) {
        static long sync[SHMEM_SYNC_SIZE];
        shmem_team_t team;
        shmem_ctx_t ctx;
        EXPECT(!is_initialized());
        start(), start();
        long *block = shmem_calloc(1, 8);
        EXPECT(*block == 0 && shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n, NULL, 0, &team) == 0 && shmem_ctx_create(0, &ctx) == 0);
        shmem_finalize();
        EXPECT(is_initialized() && shmem_team_sync(team) == 0 && shmem_team_n_pes(SHMEM_TEAM_SHARED) > 0);
        shmem_barrier(0, 0, n, sync);
        pass_around(block), pass_around(&word);
        shmem_finalize();
    }
}

BARE_SCENARIO(start_pes_without_finalize) {
    start_pes(0), start_pes(99);
    if (_my_pe() == 0) return;
    /* PE 0's memory is still there, as its exit waits for the others. */
    for (int i = 0; i < 1000; i++) EXPECT(shmem_long_fadd(&word, 0, 0) == 0);
}

BARE_SCENARIO(thread_level) {
    int provided = -1, queried = -1;
    EXPECT(shmem_init_thread(atoi(argument), &provided) == 0 && provided >= atoi(argument));
    shmem_query_thread(&queried);
    EXPECT(queried == provided);
    shmem_finalize();
}

BARE_SCENARIO(setenv_before_init) {
    setenv("SHMEM_VERSION", "", 1);
    unsetenv("SHMEM_SYMMETRIC_SIZE");
    start();
    shmem_finalize();
}

BARE_SCENARIO(status_after_finalize) {
    start();
    shmem_finalize();
    printf("PE %d finished\n", shmem_my_pe());
    exit(me == 1 ? 5 : 0);
}

/* A profiler's own definition. */
static int quiets;
void shmem_quiet(void) {
    quiets++;
    pshmem_quiet();
}

SCENARIO(profiled) {
    pass_around(shmem_malloc(8));
    shmem_set_lock(&word), shmem_clear_lock(&word);
    EXPECT(quiets == 0); /* the library's own calls do not show */
    shmem_quiet();
    EXPECT(quiets == 1);
}

/* PE 0 ends the job, while the others hold output that is not flushed. Files go to the current folder. */
SCENARIO(global_exit) {
    static long ready, pid;
    char name[16];
    int input[2];
    snprintf(name, sizeof name, "%d", me);
    fprintf(fopen(name, "w"), "file of %d", me);
    printf("<%d>", me);
    EXPECT(pipe(input) == 0 && dup2(input[0], 0) == 0);
    pid = getpid();
    shmem_long_atomic_inc(&ready, 0);
    shmem_quiet();
    switch (me) {
    case 0:
        shmem_long_wait_until(&ready, SHMEM_CMP_EQ, n);
        for (int pe = 2; pe < n; pe++) await_asleep((pid_t)shmem_long_g(&pid, pe));
        shmem_global_exit(atoi(argument));
    case 1: for (;;) continue;
    case 2: EXPECT(!fgets(name, sizeof name, stdin) && !"the end of input"); break;
    case 3: EXPECT(!fgets(name, sizeof name, fdopen(input[0], "r")) && !"the end of input"); break;
    case 4: block("wait"); break;
    default: block("barrier");
    }
}

SCENARIO(global_exit_by_all) {
    printf("<%d>", me);
    shmem_barrier_all();
    shmem_global_exit(7);
}

static void finalize(void) { shmem_finalize(); }

SCENARIO(global_exit_with_finalize_at_exit) {
    atexit(finalize);
    if (me == 1) shmem_global_exit(7);
    block("barrier");
}

SCENARIO(death) {
    if (me != 1) block("barrier");
    if (!strcmp(argument, "crash")) *(volatile int *)(intptr_t)(me - 1) = 1;
    if (!strcmp(argument, "abort")) abort();
    exit(atoi(argument));
}
