/* Symmetric globals, and what a child process sees of them and of the heap. */
#include "scenario.h"

#include <sys/resource.h>

enum { GIB = 1 << 30, MIB_IN_KIB = 1024 };

long initialized[2000] = {11, [1999] = 12};
static long set_before_init[2000], *points_to_global = &initialized[1999];
static const long constant = 13;
static shmem_team_t team_in_initializer = SHMEM_TEAM_WORLD;
#ifdef HUGE_BSS
static long huge[GIB / sizeof(long)];
#endif

BARE_SCENARIO(globals) {
    static long in_function = 14;
    set_before_init[1000] = 15;
    start();
    /* No barrier is needed after init. */
    EXPECT(shmem_long_g(&initialized[0], next) == 11 && shmem_long_g(points_to_global, next) == 12);
    EXPECT(shmem_long_g(&constant, next) == 13 && shmem_long_g(&in_function, next) == 14);
    EXPECT(shmem_long_g(&set_before_init[1000], next) == 15 && shmem_team_n_pes(team_in_initializer) == n);
    pass_around(&initialized[1]), pass_around(&in_function), pass_around(&set_before_init[1999]);
    shmem_finalize();
    EXPECT(initialized[0] == 11 && set_before_init[1000] == 15);
}

/* In a position-independent program the loader writes this, and then protects it. */
static const struct setting {
    long *where, steps;
} setting = {initialized, 16};

SCENARIO(constant_with_pointer) {
    static long *own_address;
    own_address = initialized;
    shmem_barrier_all();
    struct setting theirs;
    long *their_address;
    shmem_getmem(&theirs, &setting, sizeof theirs, next);
    shmem_getmem(&their_address, &own_address, sizeof their_address, next);
    EXPECT(theirs.steps == 16 && theirs.where == their_address && shmem_addr_accessible(&setting, next));
    EXPECT(shmem_long_atomic_fetch(&setting.steps, next) == 16);
    if (me == 0 && !strcmp(argument, "written")) shmem_long_p((long *)&setting.steps, 1, next);
}

static int is_near(int pe) { return shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) >= 0; }

SCENARIO(pointers) {
    static long global[64];
    long *arrays[] = {global, shmem_calloc(64, sizeof(long))};
    for (int i = 0; i < 2; i++) {
        for (int pe = 0; pe < n; pe++) {
            long *there = shmem_ptr(&arrays[i][me], pe);
            EXPECT(!there == !is_near(pe));
            if (there) *there = 100 * pe + me;
        }
        shmem_sync_all();
        for (int pe = 0; pe < n; pe++) EXPECT(arrays[i][pe] == (is_near(pe) ? 100 * me + pe : 0));
    }
}

SCENARIO(plain_loads_and_stores) {
    static long polled, awaited, pid;
    pid = getpid();
    shmem_barrier_all();
    if (me == 0) {
        shmem_long_p(&polled, 1, 1);
        shmem_quiet();
        shmem_long_wait_until(&awaited, SHMEM_CMP_EQ, 2);
    } else {
        while (*(volatile long *)&polled != 1) continue;
        await_asleep((pid_t)shmem_long_g(&pid, 0));
        if (is_near(0)) *(volatile long *)shmem_ptr(&awaited, 0) = 2;
        else shmem_long_p(&awaited, 2, 0);
    }
}

static int status_of(pid_t child) {
    int status;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

SCENARIO(children) {
    long *heap = shmem_malloc(sizeof *heap);
    int changed[2];
    char line[16];
    *heap = 21;
    EXPECT(pipe(changed) == 0);
    pid_t child = fork();
    if (child == 0) {
        EXPECT(read(changed[0], line, 1) == 1 && initialized[0] == 11 && *heap == 21);
        initialized[1999] = set_before_init[0] = *heap = -1;
        pid_t grandchild = fork();
        if (grandchild == 0) _exit(initialized[1999] == -1 && *heap == -1 ? 5 : 0);
        exit(status_of(grandchild));
    }
    initialized[0] = 22;
    EXPECT(write(changed[1], "", 1) == 1 && status_of(child) == 5);
    EXPECT(initialized[1999] == 12 && set_before_init[0] == 0 && *heap == 21);

    EXPECT(system("exit 3") == 3 << 8);
    FILE *output = popen("echo hello", "r");
    EXPECT(fgets(line, sizeof line, output) && !strcmp(line, "hello\n") && pclose(output) == 0);
    pass_around(heap), pass_around(&initialized[0]);
}

BARE_SCENARIO(no_init) {
    set_before_init[0] = 23;
    pid_t child = fork();
    if (child == 0) _exit(initialized[0]++ == 11 && set_before_init[0]++ == 23 ? 5 : 0);
    EXPECT(status_of(child) == 5 && initialized[0] == 11 && set_before_init[0] == 23);
    EXPECT(system("ls -l /proc/self/fd | grep -q farside-globals") == 1 << 8);
}

SCENARIO(call_in_child) {
    if (me != 1) return;
    pid_t child = fork();
    if (child == 0) shmem_barrier_all();
    EXPECT(status_of(child) == 1);
}

BARE_SCENARIO(child_of_start_pes) {
    start_pes(0);
    pid_t child = fork();
    if (child == 0) exit(0);
    EXPECT(status_of(child) == 0);
}

#ifdef HUGE_BSS
#include <sys/stat.h>

/* Counts the pages of the job's memory files too, which need not be mapped. */
static void expect_small(void) {
    struct rusage own, children;
    getrusage(RUSAGE_SELF, &own), getrusage(RUSAGE_CHILDREN, &children);
    EXPECT(own.ru_maxrss < 64 * MIB_IN_KIB && children.ru_maxrss < 64 * MIB_IN_KIB);
    struct stat file;
    for (int fd = 3; fd < 64; fd++) EXPECT(fstat(fd, &file) != 0 || file.st_nlink > 0 || file.st_blocks / 2 < 64 * MIB_IN_KIB);
}

BARE_SCENARIO(huge_bss) {
    const size_t last = sizeof huge / sizeof *huge - 1;
    huge[last / 2] = 31;
    pid_t early_child = fork();
    if (early_child == 0) _exit(huge[last / 2]++ == 31 && huge[last / 4] == 0 ? 5 : 0);
    EXPECT(status_of(early_child) == 5);
    start();
    pass_around(&huge[last]);
    pid_t child = fork();
    if (child == 0) _exit(huge[last / 2] == 31 && huge[last] != 0 && huge[last / 4] == 0 ? 5 : 0);
    EXPECT(status_of(child) == 5);
    expect_small();
    shmem_finalize();
}
#endif
