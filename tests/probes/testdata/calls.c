/* Waits for the end of its input, and then makes calls with known arguments. */
#include <shmem.h>
#include <stdio.h>
#include <unistd.h>

static long data[4], copy[4];
static float real;
static uint64_t flag;

int main(void) {
    shmem_init();
    if (shmem_my_pe() == 0) {
        printf("%d %p %p %p\n", (int)getpid(), (void *)copy, (void *)data, (void *)&flag);
        fflush(stdout);
        getchar();
        shmem_ctx_long_put_signal(SHMEM_CTX_DEFAULT, copy, data, 3, &flag, 77, SHMEM_SIGNAL_SET, 1);
        shmem_float_p(&real, -1.0f, 1);
        shmem_long_p(data, -5, 0);
        shmem_long_g(data, 0);
    }
    shmem_finalize();
    return 0;
}
