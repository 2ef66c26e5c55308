/* Valid as C89 and as C++. */
#include <shmem.h>
#include <stdio.h>

static long received;

int main(void) {
    shmem_init();
    shmem_long_p(&received, 100 + shmem_my_pe(), (shmem_my_pe() + 1) % shmem_n_pes());
    shmem_barrier_all();
    if (shmem_my_pe() == 0) printf("%s: %d PEs, got %ld\n", SHMEM_VENDOR_STRING, shmem_n_pes(), received);
    shmem_finalize();
    return 0;
}
