/* Fibers, which a program switches between by itself. They use the log of the thread that runs them. */
#include <pthread.h>
#include <stdlib.h>

#include "check/gather.h"
#include "check/threads.h"
#include "check/whereabouts.h"

/* The checker tells so many apart. Further ones share numbers, which only adds order. No track has such a number. */
enum { FIBERS = 256, FIRST_FIBER = 1 << 30 };

struct fiber {
    uint32_t number; /* zero for a thread's own */
    /* These are the thread's while the fiber runs. */
    struct ignoring ignoring;
    struct call_stack stack;
};

/* A thread's own is made when it is needed, as a library that is loaded late has little room for thread-local variables. */
static THREAD_LOCAL struct fiber *current;
static pthread_key_t own_key;

static void free_own(void *own) { current = NULL, free(own); }
__attribute__((constructor)) static void make_own_key(void) { pthread_key_create(&own_key, free_own); }

struct fiber *farside_check_current_fiber(void) {
    if (!current && (current = calloc(1, sizeof *current))) pthread_setspecific(own_key, current);
    return current;
}

struct fiber *farside_check_new_fiber(void) {
    static unsigned count;
    struct fiber *f = calloc(1, sizeof *f);
    if (!f) return NULL;
    f->number = FIRST_FIBER + __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % FIBERS;
    farside_check_expect_thread();
    farside_check_order(CHECK_RELEASE, (uintptr_t)f);
    return f;
}

static void swap_state(struct fiber *from, const struct fiber *to, struct hooked_thread *t) {
    from->ignoring = ignoring, from->stack = t->stack;
    ignoring = to->ignoring, t->stack = to->stack;
}

/* A fiber also releases itself, as it may be a thread's own that another thread resumes. */
void farside_check_switch_fiber(struct fiber *to, bool orders) {
    struct fiber *from = farside_check_current_fiber();
    if (!from || !to) return;
    struct log *log = open_log(true);
    if (log) {
        end_era(log);
        if (orders && !ignoring.depths[IGNORE_ORDER]) note(log, (struct record){.kind = CHECK_RELEASE, .address = (uintptr_t)to, .flags = CHECK_PRIVATE});
        note_private(log, (struct record){.kind = CHECK_RELEASE, .address = (uintptr_t)from});
        note(log, (struct record){.kind = CHECK_FIBER, .address = to->number});
        note_private(log, (struct record){.kind = CHECK_ACQUIRE, .address = (uintptr_t)to});
    }
    swap_state(from, to, farside_check_thread);
    current = to;
    if (log) close_log();
}
