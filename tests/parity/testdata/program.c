/* Runs the cases of a file. See parity_test.go. */
#include <inttypes.h>
#include <shmem.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LENGTH = 32, LAST = 2 };

static char kind[16], op[16];
static int64_t n[6];
static long lock;

static int is(const char *a, const char *b) { return strcmp(a, b) == 0; }

static int comparison(void) {
    return is(op, "eq") ? SHMEM_CMP_EQ : is(op, "ne") ? SHMEM_CMP_NE : is(op, "gt") ? SHMEM_CMP_GT
         : is(op, "ge") ? SHMEM_CMP_GE : is(op, "lt") ? SHMEM_CMP_LT : SHMEM_CMP_LE;
}

#define REDUCE(name, o) if (is(op, #o)) shmem_##name##_##o##_reduce(SHMEM_TEAM_WORLD, out, own, n[3])
#define FETCH(name, o) if (is(op, #o)) out[0] = shmem_##name##_atomic_fetch_##o(own + 1, n[1], LAST)

#define RUNNER(name, format)                                                                      \
    static void run_##name(void) {                                                                \
        static name##_t *own, out[LENGTH];                                                        \
        int me = shmem_my_pe();                                                                   \
        if (!own) own = shmem_malloc(sizeof out);                                                 \
        for (int i = 0; i < LENGTH; i++) own[i] = 100 * me + i, out[i] = 0;                       \
        shmem_barrier_all();                                                                      \
        if (is(kind, "reduce")) {                                                                 \
            for (int i = 0; i < LENGTH; i++) own[i] = (uint64_t)n[me] + i;                        \
            REDUCE(name, and); REDUCE(name, or); REDUCE(name, xor);                               \
            REDUCE(name, max); REDUCE(name, min); REDUCE(name, sum); REDUCE(name, prod);          \
        } else if (is(kind, "broadcast")) {                                                       \
            shmem_##name##_broadcast(SHMEM_TEAM_WORLD, out, own, n[1], n[0]);                     \
        } else if (is(kind, "lock")) {                                                            \
            for (int i = 0; i < n[me == 0]; i++) {                                                \
                shmem_set_lock(&lock);                                                            \
                shmem_##name##_p(own, shmem_##name##_g(own, 0) + 1, 0);                           \
                shmem_clear_lock(&lock);                                                          \
            }                                                                                     \
            shmem_barrier_all();                                                                  \
            out[0] = own[0];                                                                      \
            for (int i = 0; i < 2; i++) {                                                         \
                if (me == (i ? 0 : LAST)) out[1 + i] = !shmem_test_lock(&lock);                   \
                shmem_barrier_all();                                                              \
            }                                                                                     \
            if (me == LAST) shmem_clear_lock(&lock);                                              \
        } else if (is(kind, "wake") && me == 1) {                                                 \
            usleep(1000 * n[0]);                                                                  \
            shmem_##name##_atomic_add(own, 7, 0);                                                 \
        } else if (me != 0) {                                                                     \
        } else if (is(kind, "wake")) {                                                            \
            shmem_##name##_wait_until(own, SHMEM_CMP_NE, 0);                                      \
            out[0] = own[0];                                                                      \
        } else if (is(kind, "atomic")) {                                                          \
            shmem_##name##_atomic_swap(own + 1, n[0], LAST);                                      \
            if (is(op, "load")) out[0] = shmem_##name##_atomic_fetch(own + 1, LAST);              \
            if (is(op, "swap")) out[0] = shmem_##name##_atomic_swap(own + 1, n[1], LAST);         \
            if (is(op, "compare_swap")) out[0] = shmem_##name##_atomic_compare_swap(own + 1, n[2], n[1], LAST); \
            FETCH(name, add); FETCH(name, and); FETCH(name, or); FETCH(name, xor);                \
            shmem_##name##_get(out + 1, own, 3, LAST);                                            \
        } else if (is(kind, "condition")) {                                                       \
            int skip[] = {n[4] & 1, n[4] & 2, n[4] & 4}, cmp = comparison();                      \
            size_t found[3];                                                                      \
            own[0] = n[0], own[1] = n[1], own[2] = n[2];                                          \
            out[0] = shmem_##name##_test(own, cmp, n[3]);                                         \
            out[1] = shmem_##name##_test_all(own, 3, skip, cmp, n[3]);                            \
            for (int i = 0; i < 3; i++)                                                           \
                if ((found[0] = shmem_##name##_test_any(own, 3, skip, cmp, n[3])) != SIZE_MAX) out[2] |= 1 << found[0]; \
            for (size_t i = shmem_##name##_test_some(own, 3, found, skip, cmp, n[3]); i-- > 0;) out[3] |= 1 << found[i]; \
        } else if (is(op, "get")) {                                                               \
            shmem_##name##_ibget(out, own, n[0], n[1], n[2], n[3], LAST);                         \
        } else {                                                                                  \
            shmem_##name##_ibput(own, own, n[0], n[1], n[2], n[3], LAST);                         \
            shmem_quiet();                                                                        \
            shmem_##name##_get(out, own, LENGTH, LAST);                                           \
        }                                                                                         \
        for (int i = 0; me == 0 && i < LENGTH; i++) printf("%s%" format "%s", i ? "" : "[", out[i], i < LENGTH - 1 ? " " : "]\n"); \
        shmem_barrier_all();                                                                      \
    }

RUNNER(int32, PRId32)
RUNNER(uint32, PRIu32)
RUNNER(int64, PRId64)
RUNNER(uint64, PRIu64)

int main(int argc, char **argv) {
    char type[16];
    shmem_init();
    FILE *file = fopen(argv[argc - 1], "r");
    if (!file) return 1;
    while (fscanf(file, "%15s %15s %15s", kind, type, op) == 3) {
        for (int i = 0; i < 6; i++)
            if (fscanf(file, "%" SCNd64, &n[i]) != 1) return 1;
        (is(type, "int32") ? run_int32 : is(type, "uint32") ? run_uint32 : is(type, "int64") ? run_int64 : run_uint64)();
    }
    shmem_finalize();
}
