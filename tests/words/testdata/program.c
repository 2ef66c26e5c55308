/* Makes each kind of small put and get. See words_test.go. */
#include <shmem.h>
#include <stdio.h>
#include <unistd.h>

#define STEP(kind, size, call)                                                                    \
    do {                                                                                          \
        getchar();                                                                                \
        call;                                                                                     \
        shmem_ctx_quiet(context);                                                                 \
        shmem_quiet();                                                                            \
        printf(kind " of %zu bytes: %s\n", (size_t)(size), #call);                                \
    } while (0)

#define ELEMENTS(type)                                                                            \
    do {                                                                                          \
        type *at = word, value = 1;                                                               \
        STEP("put", sizeof value, shmem_p(at, value, pe));                                        \
        STEP("put", sizeof value, shmem_p(context, at, value, pe));                               \
        STEP("put", sizeof value, shmem_put(at, &value, 1, pe));                                  \
        STEP("put", sizeof value, shmem_put_nbi(at, &value, 1, pe));                              \
        STEP("put", sizeof value, shmem_iput(at, &value, 2, 2, 1, pe));                           \
        STEP("get", sizeof value, value = shmem_g(at, pe));                                       \
        STEP("get", sizeof value, value = shmem_g(context, at, pe));                              \
        STEP("get", sizeof value, shmem_get(&value, at, 1, pe));                                  \
        STEP("get", sizeof value, shmem_get_nbi(&value, at, 1, pe));                              \
        STEP("get", sizeof value, shmem_iget(&value, at, 2, 2, 1, pe));                           \
    } while (0)

static void take_steps(void *word, uint64_t *signal, int pe) {
    shmem_ctx_t context;
    shmem_ctx_create(0, &context);
    ELEMENTS(char);
    ELEMENTS(short);
    ELEMENTS(int);
    ELEMENTS(long);
    ELEMENTS(float);
    ELEMENTS(double);
    for (size_t n = 1; n <= 8; n *= 2) {
        char buffer[8] = {0};
        STEP("put", n, shmem_putmem(word, buffer, n, pe));
        STEP("put", n, shmem_ctx_putmem(context, word, buffer, n, pe));
        STEP("put", n, shmem_putmem_nbi(word, buffer, n, pe));
        STEP("put", n, shmem_putmem_signal(word, buffer, n, signal, 1, SHMEM_SIGNAL_ADD, pe));
        STEP("put", n, shmem_putmem_signal_nbi(word, buffer, n, signal, 1, SHMEM_SIGNAL_ADD, pe));
        STEP("put", n, shmem_ibput8(word, buffer, 8, 8, n, 1, pe));
        STEP("get", n, shmem_getmem(buffer, word, n, pe));
        STEP("get", n, shmem_ctx_getmem(context, buffer, word, n, pe));
        STEP("get", n, shmem_getmem_nbi(buffer, word, n, pe));
        STEP("get", n, shmem_ibget8(buffer, word, 8, 8, n, 1, pe));
    }
    shmem_ctx_destroy(context);
    getchar();
    puts("done");
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    shmem_init();
    void *word = shmem_malloc(8);
    uint64_t *signal = shmem_calloc(1, sizeof *signal);
    int last = shmem_n_pes() - 1;
    if (shmem_my_pe() == last) printf("%d %p\n", getpid(), word);
    if (shmem_my_pe() == 0) take_steps(word, signal, last);
    shmem_finalize();
}
