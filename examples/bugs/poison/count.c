/* Counts the PEs, in a counter that it takes to be zero unless it is given -fix.
 * Run it with and without --chaos. */
#include <shmem.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    int fix = argc > 1 && strcmp(argv[1], "-fix") == 0;
    shmem_init();
    unsigned *count = fix ? shmem_calloc(1, sizeof *count) : shmem_malloc(sizeof *count);
    shmem_atomic_inc(count, 0);
    shmem_barrier_all();
    if (shmem_my_pe() == 0) printf("%#x PEs\n", *count);
    shmem_finalize();
    return 0;
}
