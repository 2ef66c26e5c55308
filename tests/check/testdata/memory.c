/* `memory PATTERN BYTES` touches so many bytes of each PE, in a way that is hard to sum up. No pattern has a race.
 * Each PE then prints the most memory that it has had, and PE 0 that of the launcher too. */
#include <sched.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int me, pes, next;
static size_t size;
static char *bytes;

static void sparse(void) {
    for (size_t i = 0; i < size / 4096; i++) shmem_char_p(&bytes[i * 4096 + i % 64 * 64], 1, next), shmem_sync_all();
}

static void polled_flags(void) {
    for (size_t i = 0; i < size; i++) shmem_char_p(&bytes[i], 1, next);
    shmem_sync_all();
    for (size_t i = 0; i < size; i++)
        while (!((volatile char *)bytes)[i]) sched_yield();
}

static void strides(void) {
    char *source = calloc(size, 1);
    shmem_char_iput(bytes, source, 2, 1, size / 2, next);
}

static __attribute__((noinline)) void halve(char *part, size_t count) {
    if (count <= 8) return (void)++*part;
    halve(part, count / 2);
    halve(part + count / 2, count / 2);
}

static void recursion(void) { halve(bytes, size); }

static void print_peak(pid_t pid) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *status = fopen(line, "r");
    for (long kib; fgets(line, sizeof line, status);)
        if (sscanf(line, "VmHWM: %ld", &kib) == 1) printf("%ld\n", kib * 1024);
    fclose(status);
}

#define PATTERN(name) if (strcmp(argv[1], #name) == 0) name()

int main(int argc, char **argv) {
    shmem_init();
    me = shmem_my_pe(), pes = shmem_n_pes(), next = (me + 1) % pes;
    size = strtoul(argv[argc - 1], NULL, 10);
    bytes = shmem_malloc(size);
    memset(bytes, 0, size);
    shmem_barrier_all();
    PATTERN(sparse);
    PATTERN(polled_flags);
    PATTERN(strides);
    PATTERN(recursion);
    shmem_finalize();
    print_peak(getpid());
    if (me == 0) print_peak(getppid());
    return 0;
}
