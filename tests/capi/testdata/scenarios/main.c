#include "scenario.h"

#include <fcntl.h>
#include <sched.h>

int me, n, next, previous;
const char *argument;

static struct scenario {
    const char *name;
    void (*run)(void);
    bool bare;
} scenarios[128];
static int scenario_count;

void add_scenario(const char *name, void (*run)(void), bool bare) { scenarios[scenario_count++] = (struct scenario){name, run, bare}; }

void failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "PE %d: %s:%d: %s\n", me, file, line, condition);
    _exit(99);
}

void start(void) {
    shmem_init();
    me = shmem_my_pe(), n = shmem_n_pes(), next = (me + 1) % n, previous = (me + n - 1) % n;
}

void pass_around(long *word) {
    static long passes;
    passes += 1000;
    shmem_barrier_all();
    shmem_long_p(word, passes + me, next);
    shmem_barrier_all();
    EXPECT(*word == passes + previous);
}

static void read_status(pid_t pid, const char *name, char value[static 64]) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *status = fopen(line, "r");
    EXPECT(status);
    do EXPECT(fgets(line, sizeof line, status));
    while (strncmp(line, name, strlen(name)) != 0);
    EXPECT(sscanf(line, "%*s %63s", value) == 1);
    fclose(status);
}

long status_field(const char *name) {
    char value[64];
    read_status(getpid(), name, value);
    return atol(value);
}

void await_asleep(pid_t pid) {
    for (char state[64] = ""; state[0] != 'S'; sched_yield()) read_status(pid, "State:", state);
}

void block(const char *how) {
    static long word, sum;
    if (!strcmp(how, "barrier")) shmem_barrier_all();
    if (!strcmp(how, "reduction")) shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &word, 1);
    if (!strcmp(how, "malloc")) shmem_malloc(1 << 20);
    if (!strcmp(how, "finalize")) shmem_finalize();
    if (!strcmp(how, "wait")) shmem_long_wait_until(&word, SHMEM_CMP_NE, 0);
    EXPECT(!"still blocked");
}

/* Puts another file in the place of each that the library has opened. Those of the launcher are not yet closed on exec. */
static void replace_descriptors(void) {
    int other = open("/dev/zero", O_RDWR);
    for (int fd = 3; fd < 64; fd++)
        if (fcntl(fd, F_GETFD) == FD_CLOEXEC) EXPECT(dup2(other, fd) == fd);
}

int main(int argc, char **argv) {
    if (getenv("REPLACE_DESCRIPTORS")) replace_descriptors();
    argument = argc > 2 ? argv[2] : "";
    for (const struct scenario *s = scenarios; argc > 1 && s < scenarios + scenario_count; s++) {
        if (strcmp(s->name, argv[1]) != 0) continue;
        if (!s->bare) start();
        s->run();
        if (!s->bare) shmem_finalize();
        return 0;
    }
    EXPECT(!"a known scenario");
}
