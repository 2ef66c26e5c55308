/* Programs with an ordering bug, which a second argument fixes, and others for the debugging aids. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fixed, me;
static long data[2], lock;
static uint64_t flag;

static void expect(long got, long want) {
    if (got != want) shmem_global_exit(3);
}

static void check_after_flag(long v) {
    shmem_signal_wait_until(&flag, SHMEM_CMP_EQ, v);
    expect(data[0], v);
}

static void no_fence(long v) {
    if (me == 1) return check_after_flag(v);
    shmem_p(data, v, 1);
    if (fixed) shmem_fence();
    shmem_atomic_set(&flag, v, 1);
}

static void signal_overtakes(long v) {
    if (me == 1) return check_after_flag(v);
    shmem_p(data, v, 1);
    if (fixed) shmem_fence();
    shmem_put_signal(data + 1, &v, 1, &flag, v, SHMEM_SIGNAL_SET, 1);
}

static void no_quiet(long v) {
    if (me == 0) shmem_p(data, v, 1);
    if (fixed) shmem_quiet();
    shmem_sync_all();
    if (me == 1) expect(data[0], v);
}

static void early_reuse(long v) {
    static long source;
    if (me == 1) return check_after_flag(v);
    source = v;
    shmem_put_signal_nbi(data, &source, 1, &flag, v, SHMEM_SIGNAL_SET, 1);
    if (fixed) shmem_quiet();
    source = 0;
}

/* A fence also orders a put before a store through a pointer. */
static void store_overtakes(long v) {
    if (me == 1) return check_after_flag(v);
    uint64_t *there = shmem_ptr(&flag, 1);
    shmem_p(data, v, 1);
    if (fixed) shmem_fence();
    __atomic_store_n(there, v, __ATOMIC_RELEASE);
}

static void expect_all(const unsigned char *bytes, size_t from, size_t to, int value) {
    for (size_t i = from; i < to; i++) expect(bytes[i], value);
}

static void poison(void) {
    for (size_t size = 64; size <= 1 << 20; size *= 128) {
        for (int reuse = 0; reuse < 2; reuse++) {
            unsigned char *p = shmem_malloc(size);
            expect_all(p, 0, size, 0xa5);
            memset(p, 1, size);
            shmem_free(p);
            expect_all(p, 0, size, 0xa5);
        }
        unsigned char *p = shmem_calloc(size, 1);
        expect_all(p, 0, size, 0);
        p = shmem_realloc(p, 2 * size);
        void *obstacle = shmem_malloc(4 * size);
        p = shmem_realloc(p, 8 * size);
        expect_all(p, 0, size, 0);
        expect_all(p, size, 8 * size, 0xa5);
        shmem_free(obstacle);
        shmem_free(p);
    }
}

static void stuck(void) {
    static int values[3] = {5, -1, -2};
    if (me == 5) shmem_set_lock(&lock);
    shmem_barrier_all();
    printf("%d %d\n", me, getpid());
    if (me == 0) shmem_wait_until(data, SHMEM_CMP_GE, 7);
    if (me == 1) shmem_barrier_all();
    if (me == 2) shmem_set_lock(&lock);
    while (me == 3 && !shmem_int_test_all(values, 3, NULL, SHMEM_CMP_EQ, 5)) usleep(10000);
    while (me == 4 && shmem_test_lock(&lock)) usleep(10000);
    pause();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*step)(long);
    } pairs[] = {{"no_fence", no_fence}, {"signal_overtakes", signal_overtakes}, {"no_quiet", no_quiet},
                 {"early_reuse", early_reuse}, {"store_overtakes", store_overtakes}};
    fixed = argc > 2;
    shmem_init();
    me = shmem_my_pe();
    if (strcmp(argv[1], "poison") == 0) poison();
    if (strcmp(argv[1], "stuck") == 0) stuck();
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        for (long v = 1; v <= 100 && strcmp(argv[1], pairs[i].name) == 0; v++) {
            pairs[i].step(v);
            shmem_barrier_all();
        }
    }
    shmem_finalize();
    return 0;
}
