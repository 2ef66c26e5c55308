/* Times one row of bench/atomics in C11: atomics ROW COUNT prints nanoseconds for each operation. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static _Atomic int64_t word;
static _Atomic int32_t half;
static _Atomic int16_t pair;
static _Atomic uint8_t byte;
static _Atomic double real;
int64_t sink;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e9 + t.tv_nsec;
}

/* The operator += would also save and restore the floating-point environment. */
static double add_real(double v) {
    double old = atomic_load(&real);
    while (!atomic_compare_exchange_weak(&real, &old, old + v)) continue;
    return old;
}

#define ROW(name, operation)                                                                      \
    if (strcmp(argv[1], name) == 0) {                                                             \
        int64_t sum = 0;                                                                          \
        double start = now();                                                                     \
        for (int64_t i = 0; i < count; i++) operation;                                            \
        printf("%f\n", (now() - start) / count);                                                  \
        sink = sum;                                                                               \
        return 0;                                                                                 \
    }

int main(int argc, char **argv) {
    if (argc != 3) return fputs("usage: atomics ROW COUNT\n", stderr), 2;
    int64_t count = atol(argv[2]);
    ROW("load_acquire", sum += atomic_load_explicit(&word, memory_order_acquire))
    ROW("store_opaque", atomic_store_explicit(&word, i, memory_order_relaxed))
    ROW("store_release", atomic_store_explicit(&word, i, memory_order_release))
    ROW("store_volatile", atomic_store(&word, i))
    ROW("swap", sum += atomic_exchange(&word, i))
    ROW("compare_and_set", atomic_compare_exchange_strong(&word, &(int64_t){i}, i + 1))
    ROW("compare_and_exchange", { int64_t seen = i; atomic_compare_exchange_strong(&word, &seen, i + 1); sum += seen; })
    ROW("fetch_add", sum += atomic_fetch_add(&word, 1))
    ROW("fetch_add_32", sum += atomic_fetch_add(&half, 1))
    ROW("fetch_and", sum += atomic_fetch_and(&word, i))
    ROW("fetch_or", sum += atomic_fetch_or(&word, i))
    ROW("fetch_xor", sum += atomic_fetch_xor(&word, i))
    ROW("fetch_add_8", sum += atomic_fetch_add(&byte, 1))
    ROW("swap_16", sum += atomic_exchange(&pair, (int16_t)i))
    ROW("fetch_add_float", add_real(1))
    ROW("full_fence", atomic_thread_fence(memory_order_seq_cst))
    return fprintf(stderr, "atomics: no row is called %s\n", argv[1]), 2;
}
