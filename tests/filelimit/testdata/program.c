/* Allocates too much, and then as much as it can. See filelimit_test.go. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

static int global = 1;

int main(int argc, char **argv) {
    size_t fitting = strtoul(argv[argc - 1], NULL, 10);
    shmem_init();
    int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
    if (shmem_malloc(128 << 20)) return 2;
    char *block = shmem_calloc(1, fitting);
    if (!block) return 3;
    if (shmem_realloc(block, 128 << 20)) return 4;
    shmem_char_p(&block[fitting - 1], (char)(next + 1), next);
    shmem_int_atomic_add(&global, next, next);
    shmem_barrier_all();
    if (block[fitting - 1] == me + 1 && global == me + 1) puts("ok");
    shmem_finalize();
}
