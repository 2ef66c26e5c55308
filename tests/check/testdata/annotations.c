/* Threads here are ordered by pipes, which the check does not see, and so only by what they say of themselves. */
#include <pthread.h>
#include <stdint.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"

void __tsan_acquire(void *), __tsan_release(void *), __tsan_ignore_thread_begin(void), __tsan_ignore_thread_end(void);
void __tsan_mutex_pre_lock(void *, unsigned), __tsan_mutex_post_lock(void *, unsigned, int), __tsan_mutex_post_unlock(void *, unsigned);
int __tsan_mutex_pre_unlock(void *, unsigned);
void __tsan_mutex_pre_divert(void *, unsigned), __tsan_mutex_post_divert(void *, unsigned), __tsan_external_write(void *, void *, void *);
void *__tsan_get_current_fiber(void), *__tsan_create_fiber(unsigned), __tsan_destroy_fiber(void *), __tsan_switch_to_fiber(void *, unsigned);
void __sanitizer_unaligned_store32(void *, uint32_t);
uint32_t __sanitizer_unaligned_load32(const void *);

/* As in Folly. */
#define WEAK(name, ...) __attribute__((weak)) void Annotate##name(const char *, int, ##__VA_ARGS__);
#define ANNOTATE(name, ...) Annotate##name(__FILE__, __LINE__, ##__VA_ARGS__)
WEAK(HappensBefore, void *) WEAK(HappensAfter, void *) WEAK(RWLockAcquired, void *, long) WEAK(RWLockReleased, void *, long)
WEAK(IgnoreReadsBegin) WEAK(IgnoreReadsEnd) WEAK(IgnoreSyncBegin) WEAK(IgnoreSyncEnd) WEAK(BenignRaceSized, void *, size_t, const char *)

enum { NO_SYNC = 1, TRY = 1 << 4, FAILED = 1 << 5, ALL_LEVELS = 1 << 6, ALL_LEVELS_OFF = 1 << 7 };

long data[8], statistic, flag;
static int ends[2], object;

__attribute__((noinline, no_sanitize_thread)) static void set_unseen(volatile long *word, long value) { *word = value; }
__attribute__((noinline, no_sanitize_thread)) static long load_unseen(volatile long *word) { return *word; }

static void await_byte(void) {
    char byte;
    if (read(ends[0], &byte, 1) != 1) abort();
}

/* The first thread gets into a buffer and gives. Only then does the second take, and load from it. */
#define HAND_OVER(name, gives, takes)                                                             \
    static void *name(void *to) { return shmem_getmem(to, data, sizeof(long), 0), gives, write(ends[1], "", 1) == 1 ? to : NULL; } \
    CASE(name) {                                                                                  \
        pthread_t other;                                                                          \
        long *buffer = malloc(sizeof *buffer);                                                    \
        if (pipe(ends) || pthread_create(&other, NULL, name, buffer)) abort();                    \
        await_byte(), takes, use(*buffer), pthread_join(other, NULL);                             \
    }

static void try_lock(unsigned flags) { __tsan_mutex_pre_lock(&object, TRY), __tsan_mutex_post_lock(&object, TRY | flags, 0); }
static void unlock(void) { __tsan_mutex_pre_unlock(&object, 0), __tsan_mutex_post_unlock(&object, 0); }
static void unless_fixed(void (*annotation)(const char *, int)) { is_fixed ? (void)0 : annotation(__FILE__, __LINE__); }

static void acquire_inside_mutex(void) {
    __tsan_mutex_pre_lock(&flag, 0);
    FIX(__tsan_mutex_pre_divert(&flag, 0));
    __tsan_acquire(&object);
    FIX(__tsan_mutex_post_divert(&flag, 0));
    __tsan_mutex_post_lock(&flag, 0, 0);
}

HAND_OVER(release, __tsan_release(&object), __tsan_acquire(&object + !is_fixed)) /* races */
HAND_OVER(happens_before, ANNOTATE(HappensBefore, &object), ANNOTATE(HappensAfter, &object + !is_fixed)) /* races */
HAND_OVER(reader_lock, ANNOTATE(RWLockReleased, &object, 1), ANNOTATE(RWLockAcquired, &object + !is_fixed, 0)) /* races */
HAND_OVER(failed_try, (try_lock(0), unlock()), try_lock(is_fixed ? 0 : FAILED)) /* races */
HAND_OVER(inside_mutex, __tsan_release(&object), acquire_inside_mutex()) /* races */
HAND_OVER(ignored_order, __tsan_release(&object), (unless_fixed(AnnotateIgnoreSyncBegin), __tsan_acquire(&object), unless_fixed(AnnotateIgnoreSyncEnd))) /* races */

CASE(levels_of_a_mutex) {
    try_lock(0), try_lock(0), try_lock(0), unlock();
    for (int i = 0; i < 2; i++) {
        if (__tsan_mutex_pre_unlock(&object, ALL_LEVELS_OFF) != 2) abort();
        __tsan_mutex_post_unlock(&object, 0);
        __tsan_mutex_pre_lock(&object, 0), __tsan_mutex_post_lock(&object, ALL_LEVELS, 2);
    }
}

CASE(between_pes_by_pointer) {
    long *word = shmem_ptr(&flag, 0);
    if (me == 0) data[0] = 1; /* races */
    if (me == 0) __tsan_release(word), set_unseen(word, 1);
    while (me == 1 && !load_unseen(word)) usleep(100);
    FIX(__tsan_acquire(word));
    if (me == 1) use(shmem_g(data, 0)); /* races */
}

CASE(ignored_load) {
    long zeros[2] = {0}; /* too long for a flag, which the ignored load would see */
    if (me == 0) shmem_put(data, zeros, 2, 1); /* races */
    for (int i = 0; i < 2 && me == 1; i++) {
        int ignores = i == 0 || is_fixed;
        if (ignores) ANNOTATE(IgnoreReadsBegin), __tsan_ignore_thread_begin(), __tsan_ignore_thread_end();
        use(data[0]); /* races */
        if (ignores) ANNOTATE(IgnoreReadsEnd);
    }
}

CASE(ignored_flag_still_orders) {
    if (me == 0) shmem_p(data, 1, 1), shmem_fence();
    ANNOTATE(IgnoreReadsBegin);
    if (me == 0) shmem_p(&flag, 1, 1);
    else shmem_wait_until(&flag, SHMEM_CMP_EQ, 1);
    shmem_p(&statistic, me, 0);
    ANNOTATE(IgnoreReadsEnd);
    use(data[0]);
}

__attribute__((constructor)) static void excuse_early(void) { ANNOTATE(BenignRaceSized, data + 4, 2 * sizeof(long), ""); }

CASE(benign_bytes) {
    long zeros[3] = {0};
    shmem_put(data + 4, zeros, is_fixed ? 2 : 3, 0); /* races */
}

CASE(benign_until_freed) {
    for (int i = 0; i < 2; i++) {
        long *block = shmem_malloc(sizeof *block);
        if (i == 0 || is_fixed) ANNOTATE(BenignRaceSized, block, sizeof *block, "");
        shmem_p(block, me, 0); /* races */
        shmem_free(block);
    }
}

CASE(unaligned_store) {
    if (me == 0) shmem_p(data, 1, 1); /* races */
    FIX(shmem_barrier_all());
    if (me == 1) __sanitizer_unaligned_store32((char *)data + 1, 7); /* races */
    if (is_fixed && me == 1 && __sanitizer_unaligned_load32((char *)data + 1) != 7) abort();
}

CASE(external_write) {
    if (me == 0) shmem_p(data, 1, 1); /* races */
    FIX(shmem_barrier_all());
    if (me == 1) __tsan_external_write(data, NULL, NULL); /* races */
}

static ucontext_t inner, *outer;
static void *fiber, *resumer;
static long result;
static unsigned switch_flags;

static void run_fiber(void);

static void *resume(void *unused) {
    ucontext_t own;
    outer = &own, resumer = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(fiber, switch_flags), swapcontext(&own, &inner);
    return unused;
}

static void make_fiber(unsigned flags) {
    enum { STACK = 1 << 20 };
    getcontext(&inner);
    inner.uc_stack.ss_sp = malloc(STACK), inner.uc_stack.ss_size = STACK;
    makecontext(&inner, run_fiber, 0);
    fiber = __tsan_create_fiber(0), switch_flags = flags;
}

static void *resume_and_tell(void *unused) { return resume(unused), write(ends[1], "", 1) == 1 ? unused : NULL; }

CASE(fiber_moves_between_threads) {
    pthread_t other;
    make_fiber(0);
    if (pipe(ends) || pthread_create(&other, NULL, resume_and_tell, NULL)) abort();
    await_byte(), resume(NULL), use(result);
    pthread_join(other, NULL), __tsan_destroy_fiber(fiber);
}

CASE(fiber_without_order) {
    make_fiber(is_fixed ? 0 : NO_SYNC), resume(NULL);
    use(result); /* races */
}

static void run_fiber(void) {
    for (;;) {
        shmem_getmem(&result, data, sizeof result, 0); /* races */
        __tsan_switch_to_fiber(resumer, switch_flags), swapcontext(&inner, outer);
    }
}
