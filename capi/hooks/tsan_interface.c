/* The functions of <sanitizer/tsan_interface.h>, which code calls when it is built for the thread sanitizer. */
#include <stdlib.h>

#include "annotate.h"

ANNOTATION void __tsan_release(void *object) { GIVE(object); }
ANNOTATION void __tsan_acquire(void *object) { TAKE(object); }

ANNOTATION void __tsan_ignore_thread_begin(void) { BEGIN(IGNORE_ACCESSES); }
ANNOTATION void __tsan_ignore_thread_end(void) { END(IGNORE_ACCESSES); }

enum { READ_LOCK = 1 << 3, TRY_FAILED = 1 << 5, RECURSIVE_LOCK = 1 << 6, RECURSIVE_UNLOCK = 1 << 7 };

/* The levels of the locks that this thread holds. It may hold more, which then count as held once. */
enum { MOST_HELD = 16 };
static __thread struct held {
    void *mutex;
    int levels;
} held[MOST_HELD];

/* Returns the mutex's entry, or else a free one, or else NULL. */
static struct held *entry_of(void *mutex) {
    struct held *spare = NULL;
    for (struct held *h = held; h < held + MOST_HELD; h++) {
        if (h->levels > 0 && h->mutex == mutex) return h;
        if (h->levels == 0 && !spare) spare = h;
    }
    if (spare) spare->mutex = mutex;
    return spare;
}

/* What a mutex does inside is hidden, so that it orders only its holders. */
ANNOTATION void __tsan_mutex_pre_lock(void) { BEGIN(IGNORE_HOOKS); }

ANNOTATION void __tsan_mutex_post_lock(void *mutex, unsigned flags, int levels) {
    END(IGNORE_HOOKS);
    if (flags & TRY_FAILED) return;
    struct held *h = flags & READ_LOCK ? NULL : entry_of(mutex);
    if (h) h->levels += flags & RECURSIVE_LOCK ? levels : 1;
    TAKE(mutex);
}

/* Returns how many levels it releases. */
ANNOTATION int __tsan_mutex_pre_unlock(void *mutex, unsigned flags) {
    GIVE(mutex);
    BEGIN(IGNORE_HOOKS);
    if (flags & READ_LOCK) return 0;
    struct held *h = entry_of(mutex);
    if (!h || h->levels == 0) return 1;
    int levels = flags & RECURSIVE_UNLOCK ? h->levels : 1;
    return h->levels -= levels, levels;
}

ANNOTATION void __tsan_mutex_post_unlock(void) { END(IGNORE_HOOKS); }
ANNOTATION void __tsan_mutex_pre_signal(void) { BEGIN(IGNORE_HOOKS); }
ANNOTATION void __tsan_mutex_post_signal(void) { END(IGNORE_HOOKS); }
ANNOTATION void __tsan_mutex_pre_divert(void) { END(IGNORE_HOOKS); }
ANNOTATION void __tsan_mutex_post_divert(void) { BEGIN(IGNORE_HOOKS); }

/* The checker does not look for misused mutexes. */
NOTHING(__tsan_mutex_create) NOTHING(__tsan_mutex_destroy) NOTHING(__tsan_check_no_mutexes_held)

/* A library that is not instrumented uses an object on behalf of its caller. A tag only names the object's type. */
ANNOTATION void __tsan_external_read(void *object, void *caller) { touch(object, 1, CHECK_LOAD, caller ? (uintptr_t)caller : CODE); }
ANNOTATION void __tsan_external_write(void *object, void *caller) { touch(object, 1, CHECK_STORE, caller ? (uintptr_t)caller : CODE); }
ANNOTATION const void *__tsan_external_register_tag(const char *type) { return type; }
NOTHING(__tsan_external_register_header) NOTHING(__tsan_external_assign_tag)

enum { SWITCH_WITHOUT_ORDER = 1 };

ANNOTATION void *__tsan_get_current_fiber(void) { return farside_check_current_fiber(); }
ANNOTATION void *__tsan_create_fiber(void) { return farside_check_new_fiber(); }
ANNOTATION void __tsan_destroy_fiber(void *fiber) { free(fiber); }
ANNOTATION void __tsan_switch_to_fiber(void *fiber, unsigned flags) { farside_check_switch_fiber(fiber, !(flags & SWITCH_WITHOUT_ORDER)); }
NOTHING(__tsan_set_fiber_name)

NOTHING(__tsan_flush_memory) NOTHING(__tsan_on_thread_idle)

/* Reports are made in the launcher, so a PE never has a current one. */
NOTHING(__tsan_get_current_report) NOTHING(__tsan_get_report_data) NOTHING(__tsan_get_report_stack) NOTHING(__tsan_get_report_mop)
NOTHING(__tsan_get_report_loc) NOTHING(__tsan_get_report_mutex) NOTHING(__tsan_get_report_thread) NOTHING(__tsan_get_report_unique_tid)
