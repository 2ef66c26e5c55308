/* Active sets, which OpenSHMEM had before teams.
 *
 * Threads may use one set at once if their pSync differ, so the place of a
 * pSync is part of the set's name. Its contents are never touched. */
#include <pthread.h>
#include <stdlib.h>

#include "memory.h"
#include "team.h"

enum { BUCKETS = 256 };

/* Lists only grow, at the head, until finalize. */
static struct known_set {
    struct known_set *next;
    uint64_t tag;
    struct group group;
} *buckets[BUCKETS];
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static const struct group *find(struct known_set **bucket, int start, int stride, int size, uint64_t tag) {
    for (const struct known_set *set = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); set; set = set->next)
        if (set->tag == tag && set->group.start == start && set->group.stride == stride && set->group.size == size) return &set->group;
    return NULL;
}

static void check(call_t call, int start, int log_stride, int size) {
    if (start < 0 || log_stride < 0 || log_stride > 30 || size < 1 || start + ((int64_t)(size - 1) << log_stride) >= job.info.size)
        fail(call, "the active set (start %d, log stride %d, size %d) is outside a job of %d PEs", start, log_stride, size, job.info.size);
    int distance = job.info.rank - start;
    if (distance < 0 || distance & ((1 << log_stride) - 1) || distance >> log_stride >= size)
        fail(call, "this PE is not in the active set (start %d, log stride %d, size %d)", start, log_stride, size);
}

const struct group *active_set(call_t call, int start, int log_stride, int size, const long *psync) {
    require_running(call);
    if (size == 1) log_stride = 0;
    check(call, start, log_stride, size);
    /* The search would displace the window of the data, which is used next. */
    struct window window;
    uintptr_t address = (uintptr_t)psync;
    uint64_t tag = find_global(address, &window) || find_block(address, &window) ? 1 + window.ref + (address - window.start) : 0;

    struct known_set **bucket = &buckets[(tag + (uint64_t)start * 31 + (uint64_t)size) * 0x9e3779b97f4a7c15 >> 56];
    const struct group *group = find(bucket, start, 1 << log_stride, size, tag);
    if (LIKELY(group)) return group;

    pthread_mutex_lock(&adding);
    if (!(group = find(bucket, start, 1 << log_stride, size, tag))) {
        struct known_set *set = malloc(sizeof *set);
        if (!set) fail(call, "no memory for another active set");
        *set = (struct known_set){*bucket, tag, CORE(active_set(call, start, log_stride, size, tag))};
        __atomic_store_n(bucket, set, __ATOMIC_RELEASE);
        group = &set->group;
    }
    pthread_mutex_unlock(&adding);
    return group;
}

void forget_active_sets(void) {
    for (int i = 0; i < BUCKETS; i++) {
        for (struct known_set *set; (set = buckets[i]);) {
            buckets[i] = set->next;
            free(set);
        }
    }
}
