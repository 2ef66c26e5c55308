/* Functions that accept volatile words keep the standard's types. This is both C89 and C++98. */
#include <assert.h>
#include <shmem.h> /* first, so that it inlines */
#include <pshmem.h>

static int calls;

void shmem_set_lock(long *lock) {
    calls++;
    pshmem_set_lock(lock);
}

int shmem_int_test(int *ivar, int cmp, int cmp_value) {
    calls++;
    return pshmem_int_test(ivar, cmp, cmp_value);
}

int main(void) {
    static long lock;
    static int flag;
    void (*clear)(long *) = shmem_clear_lock;
    void (*wait)(int *, int, int) = &shmem_int_wait_until;
    shmem_init();
    shmem_set_lock(&lock);
    clear(&lock);
    wait(&flag, SHMEM_CMP_EQ, 0);
    assert(shmem_int_test(&flag, SHMEM_CMP_EQ, 0) && calls == 2);
    shmem_finalize();
    return 0;
}
