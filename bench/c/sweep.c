/* Times each family of calls of any OpenSHMEM library, 1.4 or later, between PE 0 and PE 1 or among all.
 *
 * Usage: sweep [-threads | -far] [PREFIX,...]
 *
 * PE 0 prints the nanoseconds per call of the rows whose names start with a PREFIX.
 * A name has the call, the bytes and the setting. It ends in * if the row only copies
 * so much that memory sets its speed. The unattended ping-pongs hang in a library that makes progress only in blocking calls,
 * so they run only if a PREFIX names them. internal/tools/bench does the same work in Go.
 *
 * With -threads, a second thread makes the same one-sided calls on other elements, and PE 1 sleeps.
 * With -far, for PEs on two hosts, a round has as many calls as take a few milliseconds, and strided calls stop at 2 KiB. */
#include "sweep.h"

#include <pthread.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

enum { PLAIN_COPY = 64 << 10, ARRAYS = 16, MEDIUM = 200000, SMALL = 512, SCATTER = SMALL / sizeof(long) };

/* Where one-sided calls go. Call i goes to array i % ARRAYS, which may all be one. */
static struct setting {
    const char *name;
    size_t room;
    shmem_ctx_t context;
    long *own, *arrays[ARRAYS];
} one = {.name = "one"}, many = {.name = "many"}, small = {.name = "small"}, globals = {.name = "global"}, on_context = {.name = "context"},
  of_other_thread;

static long global[SCATTER], psync[SHMEM_SYNC_SIZE], lock, *source, *dest, *work, *ball, strokes;
static volatile long sink;
static int rank, pes, peer;
static bool threaded, far;

typedef void body_t(const struct setting *, size_t words, long n);

/* Defines a loop of n calls, in which `at` is the array and `word` an element of it. */
#define LOOP(name, call)                                                                          \
    static void name(const struct setting *s, size_t words, long n) {                             \
        long total = 0;                                                                           \
        for (long i = 0; i < n; i++) {                                                            \
            long *at = s->arrays[i % ARRAYS], *word = at + i / ARRAYS % SCATTER;                  \
            (void)at, (void)word, (void)words;                                                    \
            call;                                                                                 \
        }                                                                                         \
        if (total == -1) sink = total;                                                            \
    }
#define ONE_SIDED(name, use, function, ...)                                                       \
    LOOP(name##_plainly, use shmem_long_##function(__VA_ARGS__, peer))                            \
    LOOP(name##_on_context, use shmem_ctx_long_##function(s->context, __VA_ARGS__, peer))         \
    static void name(const struct setting *s, size_t words, long n) { (s->context != SHMEM_CTX_DEFAULT ? name##_on_context : name##_plainly)(s, words, n); }

ONE_SIDED(p, , p, word, i)
ONE_SIDED(g, total +=, g, word)
ONE_SIDED(fetch, total +=, atomic_fetch, word)
ONE_SIDED(set, , atomic_set, word, i)
ONE_SIDED(add, , atomic_add, word, 1)
ONE_SIDED(fetch_add, total +=, atomic_fetch_add, word, 1)
ONE_SIDED(swap, total +=, atomic_swap, word, i)
ONE_SIDED(compare_swap, total +=, atomic_compare_swap, word, i, i + 1)
LOOP(fetch_or, total += (long)shmem_ctx_ulong_atomic_fetch_or(s->context, (unsigned long *)word, 1, peer))
ONE_SIDED(put, , put, at, s->own, words)
ONE_SIDED(get, , get, s->own, at, words)
ONE_SIDED(put_nbi, , put_nbi, at, s->own, words)
ONE_SIDED(get_nbi, , get_nbi, s->own, at, words)
ONE_SIDED(iput, , iput, at, s->own, 2, 1, (words + 1) / 2)
ONE_SIDED(iget, , iget, s->own, at, 1, 2, (words + 1) / 2)
LOOP(p_fence, shmem_ctx_long_p(s->context, word, i, peer); shmem_ctx_fence(s->context))
LOOP(p_quiet, shmem_ctx_long_p(s->context, word, i, peer); shmem_ctx_quiet(s->context))
LOOP(test, total += shmem_long_test(word, SHMEM_CMP_EQ, -1))
LOOP(wait_until, shmem_long_wait_until(word, SHMEM_CMP_NE, -1))
LOOP(lock_unlock, shmem_set_lock(&lock); shmem_clear_lock(&lock))
LOOP(ptr, total += shmem_ptr(word, peer) != NULL)

/* The barrier makes psync and the buffers safe to use again. */
#define COLLECTIVE(name, call) LOOP(name, call; shmem_barrier_all())
COLLECTIVE(barrier, )
COLLECTIVE(broadcast, shmem_broadcast64(dest, source, words, 0, 0, 0, pes, psync))
COLLECTIVE(sum, shmem_double_sum_to_all((double *)dest, (double *)source, (int)words, 0, 0, pes, (double *)work, psync))
COLLECTIVE(max_short, shmem_short_max_to_all((short *)dest, (short *)source, 4 * (int)words, 0, 0, pes, (short *)work, psync))
COLLECTIVE(alltoalls, shmem_alltoalls32(dest, source, 2, 2, words, 0, 0, pes, psync))
COLLECTIVE(fcollect, shmem_fcollect64(dest, source, words, 0, 0, pes, psync))
COLLECTIVE(collect, shmem_collect64(dest, source, words, 0, 0, pes, psync))
COLLECTIVE(alltoall, shmem_alltoall64(dest, source, words, 0, 0, pes, psync))
LOOP(malloc_fill, shmem_free(memset(shmem_malloc(words * sizeof(long)), 1, words * sizeof(long))))
LOOP(malloc_varied, shmem_free(shmem_malloc(words * sizeof(long) + (size_t)i % 100 * 8)))
LOOP(calloc_fill, shmem_free(memset(shmem_calloc(words, sizeof(long)), 1, words * sizeof(long))))

/* Defines n calls on blocks that are drawn at random, with sizes up to the row's. */
#define MIXED(name, call)                                                                         \
    static void name(const struct setting *s, size_t words, long n) {                             \
        void *blocks[ARRAYS] = {NULL};                                                            \
        size_t lengths[ARRAYS] = {0};                                                             \
        uint32_t draw = 0;                                                                        \
        (void)s;                                                                                  \
        for (long i = 0; i < n; i++) {                                                            \
            draw = draw * 1664525 + 1013904223;                                                   \
            size_t slot = draw >> 28, old = lengths[slot], length = lengths[slot] = 1 + (draw >> 8) % words; \
            void *block = blocks[slot];                                                           \
            (void)old;                                                                            \
            blocks[slot] = call;                                                                  \
        }                                                                                         \
        for (int slot = 0; slot < ARRAYS; slot++)                                                 \
            if (blocks[slot]) shmem_free(blocks[slot]);                                           \
    }

/* As Go's Resize. */
static void *realloc_and_zero(void *block, size_t old, size_t length) {
    long *resized = shmem_realloc(block, length * sizeof(long));
    if (length > old) memset(resized + old, 0, (length - old) * sizeof(long));
    return resized;
}

MIXED(malloc_mixed, block ? (shmem_free(block), NULL) : shmem_malloc(length * sizeof(long)))
MIXED(calloc_mixed, block ? (shmem_free(block), NULL) : shmem_calloc(length, sizeof(long)))
MIXED(realloc_mixed, shmem_realloc(block, length * sizeof(long)))
MIXED(realloc_zeroed, realloc_and_zero(block, old, length))

/* The blocks are never freed, so that each has new pages. For the same reason it is the first family. */
static void first_touch(const struct setting *s, size_t words, long n) {
    for (long i = 0; i < n; i++) {
        long *block = shmem_malloc(words * sizeof(long));
        shmem_long_put(block, s->own, words, peer);
        shmem_barrier_all();
        memset(block, 1, words * sizeof(long));
    }
}

/* The barrier has PE 0 time the others too, which a lock that favours it would otherwise hide. */
static void lock_contended(const struct setting *s, size_t words, long n) {
    lock_unlock(s, words, n);
    shmem_barrier_all();
}

#define PONG(name, after_stroke, await)                                                           \
    LOOP(name, if (rank < 2) {                                                                    \
        strokes++;                                                                                \
        if (rank == 0) (shmem_long_atomic_set(ball, strokes, 1), after_stroke);                   \
        await;                                                                                    \
        if (rank == 1) (shmem_long_atomic_set(ball, strokes, 0), after_stroke);                   \
    })
PONG(ping_pong, (void)0, shmem_long_wait_until(ball, SHMEM_CMP_EQ, strokes))
PONG(unattended_test, (void)0, while (!shmem_long_test(ball, SHMEM_CMP_EQ, strokes)) continue)
PONG(unattended_poll, shmem_quiet(), while (*(volatile long *)ball != strokes) continue)

/* All PEs call the kinds from MEETING on, and only PE 0 the others. */
static const struct family {
    const char *name;
    body_t *body;
    enum { WORD, COPY, STRIDED, LOCAL, LOCK, MEETING, TOGETHER } kind;
} families[] = {
#define FAMILY(name, kind) {#name, name, kind}
    FAMILY(first_touch, TOGETHER),
    FAMILY(p, WORD),               FAMILY(g, WORD),                 FAMILY(fetch, WORD),           FAMILY(set, WORD),
    FAMILY(add, WORD),             FAMILY(fetch_add, WORD),         FAMILY(swap, WORD),            FAMILY(compare_swap, WORD),
    FAMILY(fetch_or, WORD),        FAMILY(p_fence, WORD),           FAMILY(p_quiet, WORD),         FAMILY(put, COPY),
    FAMILY(get, COPY),             FAMILY(put_nbi, COPY),           FAMILY(get_nbi, COPY),         FAMILY(iput, STRIDED),
    FAMILY(iget, STRIDED),         FAMILY(test, LOCAL),             FAMILY(wait_until, LOCAL),     FAMILY(ptr, LOCAL),
    FAMILY(lock_unlock, LOCK),     FAMILY(barrier, MEETING),        FAMILY(broadcast, TOGETHER),   FAMILY(sum, TOGETHER),
    FAMILY(max_short, TOGETHER),   FAMILY(fcollect, TOGETHER),      FAMILY(collect, TOGETHER),     FAMILY(alltoall, TOGETHER),
    FAMILY(alltoalls, TOGETHER),   FAMILY(malloc_varied, TOGETHER), FAMILY(malloc_fill, TOGETHER), FAMILY(calloc_fill, TOGETHER),
    FAMILY(malloc_mixed, TOGETHER), FAMILY(calloc_mixed, TOGETHER), FAMILY(realloc_mixed, TOGETHER), FAMILY(realloc_zeroed, TOGETHER),
    FAMILY(ping_pong, MEETING),    FAMILY(lock_contended, MEETING), FAMILY(unattended_test, MEETING), FAMILY(unattended_poll, MEETING),
};

struct errand {
    const struct family *family;
    size_t words;
    atomic_bool started, over;
};

static void *repeat(void *argument) {
    struct errand *e = argument;
    for (e->started = true; !e->over;) e->family->body(&of_other_thread, e->words, 1000);
    return NULL;
}

static long calls_far(const struct family *f, const struct setting *s, size_t bytes) {
    for (long n = 2;; n *= 2) {
        double start = nanoseconds();
        f->body(s, bytes / sizeof(long), n);
        shmem_ctx_quiet(s->context);
        if (nanoseconds() - start > 1e6 && n > 2) return n;
    }
}

static void measure(const struct family *f, const struct setting *s, size_t bytes, const char *prefix) {
    char name[NAME_SIZE];
    if (!name_row(name, f->name, bytes, s->name, f->kind == COPY && bytes >= PLAIN_COPY, prefix)) return;
    if (strstr(name, "unattended") && !strstr(prefix, "unattended")) return;
    pthread_t other;
    struct errand errand = {.family = f, .words = bytes / sizeof(long)};
    if (threaded && pthread_create(&other, NULL, repeat, &errand) != 0) shmem_global_exit(1);
    while (threaded && !errand.started) continue;
    long n = f->kind >= MEETING ? calls_together(bytes) : 2 + (f->kind == STRIDED ? 1 << 20 : 8 << 20) / ((long)bytes + 512);
    if (far) n = f->kind >= MEETING ? 2 + n / 16 : rank == 0 ? calls_far(f, s, bytes) : 0;
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        if (!threaded) shmem_barrier_all();
        double start = nanoseconds();
        if (f->kind >= MEETING || rank == 0) f->body(s, bytes / sizeof(long), n);
        shmem_ctx_quiet(s->context);
        best = least(best, (nanoseconds() - start) / (double)n);
    }
    errand.over = true;
    if (threaded) pthread_join(other, NULL);
    if (rank == 0) printf("%s %.2f\n", name, best);
}

/* Leaves out the rows that would take minutes between hosts, and the collectives that outgrow their buffers on many PEs. */
static bool fits(const struct family *f, size_t bytes) {
    if (far && (f->kind == STRIDED || f->body == alltoalls) && bytes > 2 << 10) return false;
    if (f->body == first_touch && (far || bytes < LARGEST)) return false; /* it keeps what it allocates */
    return f->kind != TOGETHER || (size_t)pes * bytes <= 2 * LARGEST;
}

static void sweep(const struct family *f, const char *prefix) {
    const struct setting *settings[] = {&one, &many, &small, &globals, &on_context};
    size_t setting_count = f->kind > LOCAL ? 1 : f->kind == LOCAL ? 4 : 5;
    size_t size_count = f->kind == COPY || f->kind == STRIDED || f->kind == TOGETHER ? SIZE_COUNT : 1;
    for (size_t i = threaded ? 4 : 0; i < setting_count; i++)
        for (size_t j = 0; j < size_count && sizes[j] <= settings[i]->room; j++)
            if (fits(f, sizes[j])) measure(f, settings[i], sizes[j], prefix);
}

static long *filled(void *block, size_t bytes) {
    if (!block) shmem_global_exit(1);
    return memset(block, 1, bytes);
}

static long *symmetric(size_t bytes) { return filled(shmem_malloc(bytes), bytes); }

int main(int argc, char **argv) {
    int provided;
    threaded = argc > 1 && strcmp(argv[1], "-threads") == 0;
    far = argc > 1 && strcmp(argv[1], "-far") == 0;
    const char *prefixes = argc > 1 + (threaded || far) ? argv[argc - 1] : "";
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++) psync[i] = SHMEM_SYNC_VALUE;
    shmem_init_thread(threaded ? SHMEM_THREAD_MULTIPLE : SHMEM_THREAD_SINGLE, &provided);
    rank = shmem_my_pe();
    pes = shmem_n_pes();
    peer = (rank + 1) % pes;
    one.own = many.own = small.own = globals.own = on_context.own = filled(malloc(LARGEST), LARGEST);
    of_other_thread.own = filled(malloc(MEDIUM), MEDIUM);
    one.context = many.context = small.context = globals.context = SHMEM_CTX_DEFAULT;
    if (pes < 2 || (threaded && pes > 2) || shmem_ctx_create(0, &on_context.context) != 0 || shmem_ctx_create(0, &of_other_thread.context) != 0) {
        fputs("sweep: it needs 2 contexts and at least 2 PEs, or just 2 with -threads\n", stderr);
        shmem_global_exit(1);
    }
    source = symmetric(2 * LARGEST), dest = symmetric(2 * LARGEST), work = symmetric(LARGEST);
    long *done = shmem_calloc(1, sizeof *done), *whole = symmetric(one.room = LARGEST);
    many.room = on_context.room = 8 << 10, small.room = globals.room = SMALL;
    for (int i = 0; i < ARRAYS; i++) small.arrays[i] = symmetric(SMALL);
    for (int i = 0; i < ARRAYS; i++) {
        one.arrays[i] = whole, globals.arrays[i] = i % 2 ? global : whole;
        many.arrays[i] = on_context.arrays[i] = symmetric(MEDIUM);
        of_other_thread.arrays[i] = many.arrays[i] + MEDIUM / sizeof(long) / 2;
    }
    ball = shmem_calloc(1, sizeof *ball);
    shmem_barrier_all();
    while (threaded && rank != 0 && !shmem_long_test(done, SHMEM_CMP_NE, 0)) nanosleep(&(struct timespec){0, 20000000}, NULL);
    for (size_t i = 0; !(threaded && rank != 0) && i < sizeof families / sizeof *families; i++) sweep(&families[i], prefixes);
    shmem_long_p(done, 1, peer);
    shmem_barrier_all();
    fflush(stdout);
    if (far) shmem_global_exit(0); /* there Open MPI can hang as it destroys a context */
    shmem_finalize();
    return 0;
}
