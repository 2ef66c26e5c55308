/* Threads may use one set at once if their pSync differ, so the place of a
 * pSync is part of the set's name. Its contents are never touched. A program may
 * go through any number of them, so only the latest sets are kept. */
#include "teams/active_set.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "crossing/entry.h"
#include "memory/heap.h"
#include "memory/segments.h"

enum { BUCKETS = 256, KEPT = 64 };

struct known_set {
    struct known_set *next; /* in its bucket */
    TAILQ_ENTRY(known_set) by_age;
    int threads; /* whose latest set it is; they may be using it */
    uint64_t tag;
    struct group group; /* its id is zero after finalize */
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_set *buckets[BUCKETS];
static TAILQ_HEAD(, known_set) unused = TAILQ_HEAD_INITIALIZER(unused); /* oldest first */
static int unused_count;

static THREAD_LOCAL struct known_set *latest;
static pthread_key_t at_thread_exit;

static bool is_set(const struct known_set *set, int start, int stride, int size, uint64_t tag) {
    return set->tag == tag && set->group.start == start && set->group.stride == stride && set->group.size == size && set->group.id;
}

/* Returns the link to a set, or the NULL that ends its bucket. */
static struct known_set **link_to(int start, int stride, int size, uint64_t tag) {
    struct known_set **link = &buckets[(tag + (uint64_t)start * 31 + (uint64_t)size) * 0x9e3779b97f4a7c15 >> 56];
    while (*link && !is_set(*link, start, stride, size, tag)) link = &(*link)->next;
    return link;
}

static void drop_latest(void) {
    if (latest && --latest->threads == 0) {
        if (latest->group.id) {
            TAILQ_INSERT_TAIL(&unused, latest, by_age);
            unused_count++;
        } else {
            free(latest);
        }
    }
    latest = NULL;
}

static void leave_thread(void *unused_value) {
    (void)unused_value;
    pthread_mutex_lock(&table_lock);
    drop_latest();
    pthread_mutex_unlock(&table_lock);
}

__attribute__((constructor)) static void watch_threads(void) { pthread_key_create(&at_thread_exit, leave_thread); }

static void forget_oldest(void) {
    struct known_set *set = TAILQ_FIRST(&unused);
    TAILQ_REMOVE(&unused, set, by_age);
    unused_count--;
    *link_to(set->group.start, set->group.stride, set->group.size, set->tag) = set->next;
    CORE(forget_set(set->group.id));
    free(set);
}

static void make_latest(call_t call, int start, int log_stride, int size, uint64_t tag) {
    if (!latest) pthread_setspecific(at_thread_exit, &latest);
    pthread_mutex_lock(&table_lock);
    drop_latest();
    struct known_set **link = link_to(start, 1 << log_stride, size, tag);
    if (!*link) {
        if (!(*link = malloc(sizeof **link))) fail(call, "no memory for another active set");
        **link = (struct known_set){.tag = tag, .group = CORE(active_set(call, start, log_stride, size, tag))};
    } else if ((*link)->threads == 0) {
        TAILQ_REMOVE(&unused, *link, by_age);
        unused_count--;
    }
    latest = *link;
    latest->threads++;
    while (unused_count > KEPT) forget_oldest();
    pthread_mutex_unlock(&table_lock);
}

static void check(call_t call, int start, int log_stride, int size) {
    if (start < 0 || log_stride < 0 || log_stride > 30 || size < 1 || start + ((int64_t)(size - 1) << log_stride) >= job.info.size)
        fail(call, "the active set (start %d, log stride %d, size %d) is outside a job of %d PEs", start, log_stride, size, job.info.size);
    int distance = job.info.rank - start;
    if (distance < 0 || distance & ((1 << log_stride) - 1) || distance >> log_stride >= size)
        fail(call, "this PE is not in the active set (start %d, log stride %d, size %d)", start, log_stride, size);
}

/* Returns where a pSync lies, in a way that all members agree on, or zero. */
static uint64_t tag_of(uintptr_t psync, int start, int log_stride, int size) {
    const struct shmemx_window *window = find_global(psync);
    for (int member = 0; window && same_executable && member < size; member++)
        if (!runs_same_executable(start + (member << log_stride))) return 0;
    if (!window) window = find_block(psync);
    return window ? 1 + psync + window->to_ref : 0;
}

const struct group *active_set(call_t call, int start, int log_stride, int size, const long *psync) {
    require_running(call);
    if (size == 1) log_stride = 0;
    check(call, start, log_stride, size);
    uint64_t tag = tag_of((uintptr_t)psync, start, log_stride, size);
    if (!latest || !is_set(latest, start, 1 << log_stride, size, tag)) make_latest(call, start, log_stride, size, tag);
    return &latest->group;
}

void forget_active_sets(void) {
    pthread_mutex_lock(&table_lock);
    for (int i = 0; i < BUCKETS; i++) {
        for (struct known_set *set; (set = buckets[i]);) {
            buckets[i] = set->next;
            if (set->threads == 0) free(set);
            else set->group.id = 0;
        }
    }
    TAILQ_INIT(&unused);
    unused_count = 0;
    pthread_mutex_unlock(&table_lock);
}
