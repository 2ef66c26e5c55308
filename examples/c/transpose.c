/* Transposes a matrix of which each PE holds one row, on the symmetric heap.
 *
 *   oshcc transpose.c -o transpose && oshrun -np 3 ./transpose
 */
#include <shmem.h>
#include <stdio.h>

int main(void) {
    shmem_init();
    int me = shmem_my_pe(), n = shmem_n_pes();
    int *row = shmem_malloc(n * sizeof *row);
    int *column = shmem_malloc(n * sizeof *column);
    if (!row || !column) shmem_global_exit(1);

    for (int i = 0; i < n; i++) row[i] = me * n + i;
    shmem_alltoall(SHMEM_TEAM_WORLD, column, row, 1);
    shmem_barrier_all(); /* the other PEs' columns are complete too */

    if (me == 0)
        for (int pe = 0; pe < n; pe++)
            for (int i = 0; i < n; i++) printf("%d%c", shmem_g(&column[i], pe), i + 1 < n ? ' ' : '\n');

    shmem_free(column);
    shmem_free(row);
    shmem_finalize();
}
