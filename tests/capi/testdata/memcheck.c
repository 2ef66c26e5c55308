/* A correct threaded program, unless its argument names a bug. */
#include <pthread.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 3, TURNS = 20 };

static long count;

static void *work(void *unused) {
    for (int turn = 0; turn < TURNS; turn++) {
        shmem_ctx_t context;
        if (shmem_ctx_create(0, &context)) abort();
        shmem_ctx_long_atomic_inc(context, &count, 0);
        shmem_ctx_quiet(context);
        shmem_ctx_destroy(context);
    }
    return unused;
}

int main(int argc, char **argv) {
    const char *bug = argc > 1 ? argv[1] : "";
    int provided;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    shmem_barrier_all();

    if (argc == 1) { /* long enough for the core's timers to start goroutines */
        shmem_free(shmem_malloc(16 << 20));
        sleep(3);
    }

    long *block = shmem_calloc(4, sizeof *block), *volatile own = malloc(3 * sizeof *own);
    if (!strcmp(bug, "overrun")) shmem_long_get(own, block, 4, 0);
    if (!strcmp(bug, "uninitialised") && own[1] == 7) puts("seven");
    if (strcmp(bug, "leak")) free(own);
    own = NULL;
    shmem_free(block);
    if (shmem_my_pe() == 0 && count != THREADS * TURNS * shmem_n_pes()) abort();
    shmem_finalize();
    return 0;
}
