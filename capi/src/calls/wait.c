#include "calls/wait.h"

#include "crossing/entry.h"
#include "crossing/pace.h"
#include "memory/locate.h"

/* A condition, and how far the search through it has come. */
struct watch {
    call_t call;
    struct condition c;
    uint64_t seen;  /* the element last loaded */
    size_t result;  /* an index or a count */
    size_t *indices;
};

INLINE bool is_skipped(const struct condition *c, size_t i) { return c->status && c->status[i]; }

INLINE bool matches(struct watch *w, size_t i) {
    w->seen = element(w->c.ivars, i, w->call->size);
    return compares(w->call, w->seen, w->c.cmp, w->c.is_vector ? element(w->c.values, i, w->call->size) : w->c.value);
}

/* Checks a condition, and reports whether it has any element. */
INLINE bool check(call_t call, const struct condition *c) {
    char *unused;
    require_running(call);
    if (UNLIKELY(!shmemx_is_comparison(c->cmp))) fail(call, "%d is not a comparison", c->cmp);
    if (c->count == 0) return false;
    size_t bytes = bytes_of(call, c->count);
    if (!reach(c->ivars, bytes, job.info.rank, &unused)) locate(call, "ivar", c->ivars, bytes, job.info.rank, READ);
    require_aligned(call, "ivar", c->ivars, call->size);
    if (c->is_vector) require_pointer(call, c->values, "cmp_values");
    for (size_t i = 0; i < c->count; i++)
        if (!is_skipped(c, i)) return true;
    return false;
}

THREAD_LOCAL unsigned shmemx_failed_polls;

static uint64_t widen(call_t call, uint64_t bits) {
    int unused = 64 - 8 * (int)call->size;
    return is_signed(call) ? (uint64_t)((int64_t)(bits << unused) >> unused) : bits << unused >> unused;
}

/* Finds the first element that is still waited for, and counts them all. The core words the report. */
static struct unmet describe(void *watch) {
    struct watch w = *(struct watch *)watch;
    struct unmet unmet = {.cmp = w.c.cmp - SHMEM_CMP_EQ, .is_signed = is_signed(w.call)};
    for (size_t i = 0; i < w.c.count; i++) {
        if (is_skipped(&w.c, i) || matches(&w, i) || unmet.count++ > 0) continue;
        unmet.index = w.c.count > 1 ? (ptrdiff_t)i : -1;
        unmet.wanted = widen(w.call, w.c.is_vector ? element(w.c.values, i, w.call->size) : w.c.value);
        unmet.seen = widen(w.call, w.seen);
    }
    return unmet;
}

INLINE bool watch(struct watch *w, enum patience patience, predicate_t ready) {
    if (patience == TEST) {
        bool succeeded = ready(w);
        unsigned failures = polled(succeeded);
        if (UNLIKELY(failures)) CORE(keeps_failing(w->call, failures, describe, w));
        return succeeded;
    }
    BLOCKING;
    for (struct pace pace = begin_pace(); !ready(w);) {
        if (!pause_briefly(&pace)) {
            CORE(await(w->call, ready, describe, w));
            break;
        }
    }
    return true;
}

static inline bool first_matches(void *watch) { return matches(watch, 0); }

uint64_t wait_one_slowly(call_t call, const void *ivar, int cmp, uint64_t value) {
    struct watch w = {.call = call, .c = {.ivars = ivar, .count = 1, .cmp = cmp, .value = value}};
    check(call, &w.c);
    watch(&w, WAIT, first_matches);
    return w.seen;
}

uint64_t read_one_slowly(call_t call, const void *ivar) {
    check(call, &(struct condition){.ivars = ivar, .count = 1});
    return element(ivar, 0, call->size);
}

int test_one_slowly(call_t call, const void *ivar, int cmp, uint64_t value) {
    struct watch w = {.call = call, .c = {.ivars = ivar, .count = 1, .cmp = cmp, .value = value}};
    check(call, &w.c);
    return watch(&w, TEST, first_matches);
}

static bool all_have_matched(void *watch) {
    struct watch *w = watch;
    while (w->result < w->c.count && (is_skipped(&w->c, w->result) || matches(w, w->result))) w->result++;
    return w->result == w->c.count;
}

int match_all(call_t call, enum patience patience, struct condition c) {
    struct watch w = {.call = call, .c = c};
    return !check(call, &c) || watch(&w, patience, all_have_matched);
}

static bool any_matches(void *watch) {
    struct watch *w = watch;
    for (size_t left = w->c.count; left > 0; left--) {
        if (++w->result >= w->c.count) w->result = 0;
        if (!is_skipped(&w->c, w->result) && matches(w, w->result)) return true;
    }
    return false;
}

/* A search starts after the index last found in that array, so that no match
 * is passed over for ever. Arrays that displace each other start at random. */
size_t match_any(call_t call, enum patience patience, struct condition c) {
    static struct cursor {
        const void *ivars;
        size_t found;
    } cursors[64];
    static THREAD_LOCAL uint64_t noise;
    const uint64_t golden = 0x9e3779b97f4a7c15;
    if (!check(call, &c)) return SIZE_MAX;
    struct cursor *cursor = &cursors[(uintptr_t)c.ivars * golden >> 58];
    const void *before = __atomic_load_n(&cursor->ivars, __ATOMIC_RELAXED);
    struct watch w = {.call = call, .c = c, .result = c.count - 1};
    if (before) w.result = (before == c.ivars ? __atomic_load_n(&cursor->found, __ATOMIC_RELAXED) : (noise += golden) >> 24) % c.count;
    if (!watch(&w, patience, any_matches)) return SIZE_MAX;
    __atomic_store_n(&cursor->ivars, c.ivars, __ATOMIC_RELAXED);
    __atomic_store_n(&cursor->found, w.result, __ATOMIC_RELAXED);
    return w.result;
}

static bool some_match(void *watch) {
    struct watch *w = watch;
    for (size_t i = 0; i < w->c.count; i++)
        if (!is_skipped(&w->c, i) && matches(w, i)) w->indices[w->result++] = i;
    return w->result > 0;
}

size_t match_some(call_t call, enum patience patience, struct condition c, size_t *indices) {
    struct watch w = {.call = call, .c = c, .indices = indices};
    if (!check(call, &c)) return 0;
    require_pointer(call, indices, "indices");
    watch(&w, patience, some_match);
    return w.result;
}
