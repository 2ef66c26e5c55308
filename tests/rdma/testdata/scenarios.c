/* Usage: scenarios stopped|running SCENARIO...
 *
 * For 3 PEs on 2 hosts. The lone PE is the origin, and the other two are its targets: its gateway, and that one's neighbour.
 * With "stopped", both are stopped while the origin transfers. The origin prints each scenario's name once it has passed. */
#define _GNU_SOURCE
#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Sizes are in words. A key covers a MiB. Behind records, a MEDIUM put is a record too, and a LARGE one waits for them. */
enum { KIB = 128, MIB = KIB << 10, MEDIUM = 48 * KIB, LARGE = 300 * KIB, PATIENCE_SECONDS = 20 };
enum { GATEWAY, NEIGHBOUR, ORIGIN };
typedef uint64_t word;

static const char *scenario;
static bool stops;
static int me;
static long pid, pids[2];
static word salt, *buffer;

#define FAIL(format, ...) (fprintf(stderr, "PE %d: %s: " format "\n", me, scenario, ##__VA_ARGS__), shmem_global_exit(1))
#define EACH_TARGET(t) for (int t = GATEWAY; me == ORIGIN && t <= NEIGHBOUR; t++)

static word value(word pattern, int pe, size_t i) { return pattern << 40 | (word)pe << 32 | i; }

static word *fill(word *at, size_t n, word pattern, int pe) {
    for (size_t i = 0; i < n; i++) at[i] = value(pattern, pe, i);
    return at;
}

static void expect(const char *what, const word *at, size_t from, size_t to, word pattern, int pe) {
    for (size_t i = from; i < to; i++)
        if (at[i] != value(pattern, pe, i)) FAIL("%s: word %zu is %#lx, want %#lx", what, i, at[i], value(pattern, pe, i));
}

static word *allocate(size_t n) {
    word *block = shmem_malloc(n * sizeof *block);
    if (!block) FAIL("no memory for %zu words", n);
    return block;
}

static void pause_until(time_t deadline, const char *what) {
    if (time(NULL) > deadline) FAIL("%s took more than %d s", what, PATIENCE_SECONDS);
    usleep(1000);
}

static size_t resident_words(word *at, size_t n) {
    size_t page = (size_t)getpagesize(), lead = (uintptr_t)at % page, pages = (lead + n * sizeof *at) / page, count = 0;
    unsigned char *states = calloc(pages, 1);
    if (mincore((char *)at - lead, pages * page, states)) FAIL("mincore failed");
    for (size_t i = 0; i < pages; i++) count += states[i] & 1;
    free(states);
    return count * page / sizeof *at;
}

/* Stopping. */

static const char *volatile doing;

static void give_up(int number) {
    (void)number;
    fprintf(stderr, "PE %d: %s: %s needs its stopped target\n", me, scenario, doing);
    for (int i = 0; i < 2; i++) kill((pid_t)pids[i], SIGCONT);
    _exit(1);
}

static bool is_stopped(long process) {
    char line[200];
    snprintf(line, sizeof line, "/proc/%ld/task/%ld/stat", process, process);
    FILE *file = fopen(line, "r");
    bool stopped = file && fgets(line, sizeof line, file) && strstr(line, ") T ");
    if (file) fclose(file);
    return stopped;
}

static void stop_targets(void) {
    if (!stops) return;
    for (int i = 0; i < 2; i++) {
        kill((pid_t)pids[i], SIGSTOP);
        for (time_t deadline = time(NULL) + PATIENCE_SECONDS; !is_stopped(pids[i]);) pause_until(deadline, "stopping");
    }
    signal(SIGALRM, give_up);
    alarm(PATIENCE_SECONDS);
}

static void resume_targets(void) {
    alarm(0);
    for (int i = 0; i < 2; i++) kill((pid_t)pids[i], SIGCONT);
}

static void *resume_soon(void *unused) {
    usleep(100000);
    resume_targets();
    return unused;
}

/* A first use asks for the keys, and a second takes them in. */
static void warm_up(word *at, size_t n) {
    shmem_barrier_all();
    for (int round = 0; round < 2; round++) EACH_TARGET(t) shmem_uint64_get(buffer, at, n, t);
    shmem_quiet();
}

/* transfer gets n words from both targets, and then puts all but the first and the last. */
static void transfer(word *at, size_t n) {
    word before = ++salt, blocking = ++salt, after = ++salt;
    fill(at, n, before, me);
    warm_up(at, n);
    if (me == ORIGIN) stop_targets();
    EACH_TARGET(t) {
        doing = "a get";
        shmem_uint64_get(fill(buffer, n, 0, 0), at, n, t);
        expect(doing, buffer, 0, n, before, t);

        doing = "a get of one word";
        if (shmem_uint64_g(at + n / 2, t) != value(before, t, n / 2)) FAIL("%s is wrong", doing);

        doing = "a put";
        shmem_uint64_put(at + 1, fill(buffer, n, blocking, t) + 1, n - 2, t);
        fill(buffer, n, 0, 0);
        shmem_quiet();

        doing = "a non-blocking get";
        shmem_uint64_get_nbi(buffer, at, n, t);
        shmem_quiet();
        expect(doing, buffer, 1, n - 1, blocking, t);

        doing = "a non-blocking put";
        shmem_uint64_put_nbi(at + 1, fill(buffer, n, after, t) + 1, n - 2, t);
        shmem_quiet();
    }
    if (me == ORIGIN) resume_targets();
    shmem_barrier_all();
    if (me == ORIGIN) return;
    expect("the word before a put", at, 0, 1, before, me);
    expect("a put", at, 1, n - 1, after, me);
    expect("the word after a put", at, n - 1, n, before, me);
}

/* Scenarios. */

static void heap(void) {
    word *block = allocate(3 * MIB);
    transfer(block + 3, MEDIUM);
    transfer(block + MIB - 5, MIB + 10); /* in three chunks */
    shmem_free(block);
}

static void freed(void) {
    word *block = allocate(4 * MIB), *middle = block + MIB + MIB / 2;
    transfer(middle, LARGE);
    shmem_free(block);
    for (time_t deadline = time(NULL) + PATIENCE_SECONDS; me != ORIGIN && resident_words(middle, LARGE);) pause_until(deadline, "giving pages back");
    if (allocate(4 * MIB) != block) FAIL("the block is in another place, which proves nothing");
    transfer(middle, LARGE);
    shmem_free(block);
}

static void reallocated(void) {
    word *block = allocate(LARGE), *obstacle = NULL;
    transfer(block, LARGE);
    size_t sizes[] = {2 * MIB, LARGE + 1, 3 * MIB};
    for (int i = 0; i < 3; i++) {
        word *old = block;
        if (i == 2) obstacle = allocate(MIB);
        block = shmem_realloc(block, sizes[i] * sizeof *block);
        if (!block || (block != old) != (i == 2)) FAIL("step %d has %p after %p, which proves nothing", i, (void *)block, (void *)old);
        transfer(block + sizes[i] - LARGE, LARGE);
    }
    shmem_free(obstacle);
    shmem_free(block);
}

/* Each block is larger than the heap so far. */
static void grown(void) {
    word *first = allocate(LARGE), *blocks[2];
    transfer(first, LARGE);
    for (int i = 0; i < 2; i++) {
        size_t n = (size_t)(100 + 300 * i) * MIB;
        blocks[i] = allocate(n);
        transfer(blocks[i] + n - LARGE, LARGE);
    }
    transfer(first, LARGE);
    shmem_free(blocks[1]);
    shmem_free(blocks[0]);
    shmem_free(first);
}

static word zeroed[LARGE], initialized[MEDIUM] = {1};

static void globals(void) {
    transfer(zeroed, LARGE);
    transfer(initialized, MEDIUM);
}

/* The record waits at a stopped gateway, so a transfer that ignored the fence would be sure to overtake it. */
static void record_then_transfer(void) {
    word *block = allocate(LARGE);
    for (size_t n = MEDIUM; n <= LARGE; n += LARGE - MEDIUM) {
        word pattern = ++salt;
        warm_up(block, LARGE);
        EACH_TARGET(t) {
            pthread_t thread;
            doing = "nothing";
            stop_targets();
            pthread_create(&thread, NULL, resume_soon, NULL);
            shmem_uint64_p(block, 7, t);
            shmem_uint64_atomic_set(block + n - 1, 7, t);
            shmem_fence();
            shmem_uint64_put_nbi(block, fill(buffer, n, pattern, t), n, t);
            shmem_quiet();
            pthread_join(thread, NULL);
        }
        shmem_barrier_all();
        if (me != ORIGIN) expect("the later put", block, 0, n, pattern, me);
    }
    shmem_free(block);
}

/* Each way of telling the target follows a put. The last two also overwrite its last word. */
static void transfer_then_record(void) {
    static word flag;
    word *block = allocate(MIB);
    for (int round = 0; round < 8; round++) {
        word pattern = ++salt;
        size_t n = round < 4 ? MIB : MEDIUM;
        int way = round % 4;
        warm_up(block, n);
        EACH_TARGET(t) {
            fill(buffer, n, pattern, t);
            if (way == 0) shmem_uint64_put_signal(block, buffer, n, &flag, pattern, SHMEM_SIGNAL_SET, t);
            if (way == 1) shmem_uint64_put_signal_nbi(block, buffer, n, &flag, pattern, SHMEM_SIGNAL_SET, t);
            if (way >= 2) {
                buffer[n - 1] = 7;
                shmem_uint64_put_nbi(block, buffer, n, t);
                shmem_fence();
                shmem_uint64_p(block + n - 1, value(pattern, t, n - 1), t);
                shmem_fence();
            }
            if (way == 2) shmem_uint64_p(&flag, pattern, t);
            if (way == 3) shmem_uint64_atomic_set(&flag, pattern, t);
            shmem_quiet();
        }
        if (me == ORIGIN) continue;
        shmem_uint64_wait_until(&flag, SHMEM_CMP_EQ, pattern);
        expect("the end of the earlier put", block, n - 1, n, pattern, me);
        expect("the earlier put", block, 0, n, pattern, me);
    }
    shmem_free(block);
}

/* A transfer rings no doorbell. */
static void sleeper(void) {
    word *block = allocate(MEDIUM), pattern = ++salt;
    warm_up(fill(block, MEDIUM, 0, 0), MEDIUM);
    if (me == ORIGIN) usleep(200000);
    EACH_TARGET(t) shmem_uint64_put(block, fill(buffer, MEDIUM, pattern, t), MEDIUM, t);
    static word woken;
    if (me == ORIGIN) {
        shmem_uint64_wait_until(&woken, SHMEM_CMP_EQ, 2);
    } else {
        shmem_uint64_wait_until(block + MEDIUM - 1, SHMEM_CMP_EQ, value(pattern, me, MEDIUM - 1));
        shmem_uint64_atomic_inc(&woken, ORIGIN);
    }
    shmem_free(block);
}

/* The child lives through the second transfers, so that it shares whatever pages are copied on a write. */
static void forked(void) {
    word *block = allocate(LARGE), pattern = ++salt;
    transfer(block, LARGE);
    transfer(zeroed, LARGE);
    fill(block, LARGE, pattern, me);
    fill(zeroed, LARGE, pattern, me);
    int ready[2], done[2], status;
    char byte;
    if (pipe(ready) || pipe(done)) FAIL("pipe failed");
    pid_t child = fork();
    if (child == 0) {
        bool is_whole = !memcmp(block, fill(buffer, LARGE, pattern, me), LARGE * sizeof *block) && !memcmp(zeroed, buffer, sizeof zeroed);
        close(ready[1]);
        close(done[1]);
        _exit(read(done[0], &byte, 1) != 0 || !is_whole);
    }
    close(ready[1]);
    if (child < 0 || read(ready[0], &byte, 1) != 0) FAIL("fork failed");
    transfer(block, LARGE);
    transfer(zeroed, LARGE);
    close(done[1]);
    if (waitpid(child, &status, 0) != child || status) FAIL("the child ended with status %#x", status);
    shmem_free(block);
}

/* A PE lets keys commit 64 MiB of untouched pages. The gets themselves commit a page each. */
static void sparse(void) {
    enum { CHUNKS = 256, MOST = 70 * MIB };
    word *block = shmem_calloc(CHUNKS * MIB, sizeof *block);
    if (!block) FAIL("no memory");
    size_t before = resident_words(block, CHUNKS * MIB);
    shmem_barrier_all();
    for (size_t i = 0; me == ORIGIN && i < 2 * CHUNKS; i++)
        if (shmem_uint64_g(block + i / 2 * MIB, NEIGHBOUR)) FAIL("chunk %zu is not zero", i / 2);
    shmem_barrier_all();
    size_t added = resident_words(block, CHUNKS * MIB) - before;
    if (me == NEIGHBOUR && added > MOST) FAIL("gets of %d words have committed %zu MiB", CHUNKS, added / MIB);
    shmem_free(block);
}

/* More chunks than a low limit on locked memory has room for. */
static void plenty(void) {
    word *block = allocate(16 * MIB);
    for (int i = 0; i < 16; i += 2) transfer(block + i * MIB + MIB - MEDIUM, 2 * MEDIUM);
    shmem_free(block);
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
#define S(name) {#name, name}
    S(heap), S(freed), S(reallocated), S(grown), S(globals), S(record_then_transfer), S(transfer_then_record), S(sleeper), S(forked), S(sparse), S(plenty),
};

int main(int argc, char **argv) {
    shmem_init();
    me = shmem_my_pe(), pid = getpid(), stops = !strcmp(argv[1], "stopped");
    scenario = "start";
    if ((shmem_team_n_pes(SHMEM_TEAM_SHARED) == 1) != (me == ORIGIN)) FAIL("only PE %d should be alone on its host", ORIGIN);
    buffer = malloc(2 * MIB * sizeof *buffer);
    shmem_barrier_all();
    EACH_TARGET(t) pids[t] = shmem_long_g(&pid, t);
    for (int i = 2; i < argc; i++)
        for (size_t j = 0; j < sizeof scenarios / sizeof *scenarios; j++) {
            if (strcmp(argv[i], scenarios[j].name)) continue;
            scenario = argv[i];
            scenarios[j].run();
            if (me == ORIGIN) printf("%s\n", scenario), fflush(stdout);
        }
    shmem_finalize();
    return 0;
}
