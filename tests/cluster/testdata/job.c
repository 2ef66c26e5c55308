/* The C job of the cluster tests. Each argument is a step. With -DWITH_MPI some are MPI's. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#ifdef HIDDEN /* the program's file then does not show that it starts MPI */
#include <dlfcn.h>
#define START_MPI ((int (*)(int *, char ***))dlsym(dlopen(NULL, RTLD_LAZY), "MPI_Init"))
#else
#define START_MPI MPI_Init
#endif
#endif

static void expect(const char *what, long got, long want) {
    if (got == want) return;
    fprintf(stderr, "%s gave %ld, not %ld\n", what, got, want);
    exit(1);
}

/* Works with every other PE, and then says which share memory with this one. */
static void report(void) {
    enum { ADDS = 50 };
    static long count, rank, sum;
    int me = shmem_my_pe(), n = shmem_n_pes();
    long *words = shmem_calloc(n, sizeof *words);
    for (int i = 0; i < ADDS; i++) shmem_long_atomic_fetch_add(&count, 1, 0);
    for (int pe = 0; pe < n; pe++) shmem_long_p(&words[me], 100 * me + pe, pe);
    shmem_barrier_all();

    char host[64], neighbours[256] = "";
    for (int pe = 0; pe < n; pe++) {
        expect("a put", words[pe], 100 * pe + me);
        if (shmem_ptr(words, pe)) sprintf(neighbours + strlen(neighbours), " %d", pe);
    }
    expect("the count", shmem_long_g(&count, 0), ADDS * n);
    rank = me;
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &rank, 1);
    expect("the sum", sum, n * (n - 1) / 2);
    shmem_free(words);
    gethostname(host, sizeof host);
    printf("%d of %d on %s with [%s]\n", me, n, host, neighbours + 1);
}

/* The last PE ends the job, while the others wait for it. */
static void leave(int status) {
    if (shmem_my_pe() == shmem_n_pes() - 1) {
        printf("leaving\n");
        shmem_global_exit(status);
    }
    shmem_barrier_all();
}

#ifdef WITH_MPI
static void compare_with_mpi(void) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    expect("MPI_Comm_rank", rank, shmem_my_pe());
}

static void sum_with_mpi(void) {
    int rank = shmem_my_pe(), sum, n = shmem_n_pes();
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    expect("MPI_Allreduce", sum, n * (n - 1) / 2);
}

static void finalize_mpi(void) { MPI_Finalize(); }
#endif

static void clean_up(void) {
    shmem_barrier_all();
    shmem_finalize();
}

int main(int argc, char **argv) {
    static char lines[BUFSIZ];
    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];
        if (!strcmp(step, "init")) shmem_init();
        else if (!strcmp(step, "finalize")) shmem_finalize();
        else if (!strcmp(step, "finalize-at-exit")) atexit(clean_up);
        else if (!strcmp(step, "report")) {
            setvbuf(stdout, lines, _IOLBF, sizeof lines); /* MPICH turns buffering off, and lines would mix */
            report();
        } else if (!strcmp(step, "exit")) leave(atoi(argv[++i]));
#ifdef WITH_MPI
        else if (!strcmp(step, "MPI_Init")) START_MPI(NULL, NULL);
        else if (!strcmp(step, "MPI_Finalize")) finalize_mpi();
        else if (!strcmp(step, "MPI_Finalize-at-exit")) atexit(finalize_mpi);
        else if (!strcmp(step, "compare")) compare_with_mpi();
        else if (!strcmp(step, "sum")) sum_with_mpi();
#endif
        else abort();
    }
    return 0;
}
