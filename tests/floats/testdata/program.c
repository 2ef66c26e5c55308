/* Reduces the rows of a file. See floats_test.go. */
#include <complex.h>
#include <inttypes.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_LENGTH = 1200 };

static double row[ROW_LENGTH], result[ROW_LENGTH];

static void print_result(const char *type, const char *op, size_t bytes) {
    if (shmem_my_pe() != shmem_n_pes() - 1) return;
    printf("%s %s %zu", type, op, bytes);
    for (int i = 0; i < ROW_LENGTH; i++) {
        uint64_t bits;
        memcpy(&bits, &result[i], sizeof bits);
        printf(" %" PRIx64, bits);
    }
    printf("\n");
}

#define REDUCE(name, type, part, op)                                                              \
    do {                                                                                          \
        static union { part parts[ROW_LENGTH]; type values[ROW_LENGTH * sizeof(part) / sizeof(type)]; } u; \
        size_t count = sizeof u / sizeof(type), step = bytes / sizeof(type);                      \
        for (int i = 0; i < ROW_LENGTH; i++) u.parts[i] = (part)row[i];                           \
        for (size_t i = 0; i < count; i += step)                                                  \
            shmem_##name##_##op##_reduce(SHMEM_TEAM_WORLD, u.values + i, u.values + i, count - i < step ? count - i : step); \
        for (int i = 0; i < ROW_LENGTH; i++) result[i] = (double)u.parts[i];                      \
        print_result(#name, #op, bytes);                                                          \
    } while (0)

#define ARITHMETIC(name, type, part) REDUCE(name, type, part, sum); REDUCE(name, type, part, prod)
#define REAL(name, type) ARITHMETIC(name, type, type); REDUCE(name, type, type, max); REDUCE(name, type, type, min)

int main(int argc, char **argv) {
    shmem_init();
    FILE *file = fopen(argv[1], "r");
    if (!file || fseek(file, shmem_my_pe() * (long)sizeof row, SEEK_SET) != 0 || fread(row, sizeof row, 1, file) != 1) return 1;
    for (int arg = 2; arg < argc; arg++) {
        size_t bytes = strtoul(argv[arg], NULL, 10);
        REAL(float, float);
        REAL(double, double);
        REAL(longdouble, long double);
        ARITHMETIC(complexf, float complex, float);
        ARITHMETIC(complexd, double complex, double);
    }
    shmem_finalize();
}
