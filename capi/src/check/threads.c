#include "check/threads.h"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "check/gather.h"
#include "check/whereabouts.h"
#include "crossing/entry.h"

/* To record may start a thread of Go's, or allocate. So it must not happen under a lock of the C library's, the loader's, the allocator's or ours. */
static struct range unfollowed[4];

void find_unfollowed(void) {
    uintptr_t within[] = {(uintptr_t)gnu_get_libc_version, getauxval(AT_BASE), (uintptr_t)malloc, (uintptr_t)find_unfollowed};
    for (int i = 0; i < 4; i++) unfollowed[i] = library_at(within[i]);
    has_own_malloc = !library_at((uintptr_t)malloc).end;
}

bool farside_check_follows(uintptr_t code) {
    bool follows = is_hooked_thread && !in_core && !prepares_core;
    for (int i = 0; i < 4; i++) follows &= code < unfollowed[i].start || code >= unfollowed[i].end;
    return follows;
}

/* With several threads, any memory may yet turn out to be a call's buffer. */
void follow_threads(void) {
    watch_range(0, SIZE_MAX, WATCH_ALL);
    if (has_unchecked_library("libabsl_synchronization")) farside_check_give_up_threads("the locks of an Abseil that was built without --check");
}

void farside_check_expect_thread(void) {
    if (!__atomic_exchange_n(&has_threads, true, __ATOMIC_SEQ_CST) && OBSERVERS.check) follow_threads();
}

void farside_check_enter_thread(void) {
    is_hooked_thread = true;
    if (open_log(true)) close_log(); /* here it is safe to take one */
}

void farside_check_flush(void) {
    struct log *log = open_log(false);
    if (log) end_era(log), end_segment(log), close_log();
}

void note_private(struct log *log, struct record r) {
    end_era(log);
    r.flags |= CHECK_PRIVATE;
    note(log, r);
    end_segment(log);
}

void farside_check_order(int kind, uintptr_t object) {
    struct log *log = has_threads && !ignoring.depths[IGNORE_ORDER] ? open_log(false) : NULL;
    if (log) note_private(log, (struct record){.kind = kind, .address = object}), close_log();
}

void farside_check_forget(uintptr_t address, size_t size, uintptr_t code) {
    struct log *log = watch_at(address) == WATCH_ALL ? open_log(false) : NULL;
    if (!log) return;
    if (has_own_malloc) code = 0; /* to name the call would enter the core */
    end_era(log); /* first, as that may define the site anew */
    uint32_t site = code ? site_here(log, code, "free") : 0;
    note_private(log, (struct record){.kind = CHECK_FREE, .address = address, .size = size, .site = site, .flags = code ? 0 : CHECK_SILENT});
    close_log();
}

void note_thread_end(struct log *log) { note_private(log, (struct record){.kind = CHECK_RELEASE, .address = (uintptr_t)pthread_self()}); }

void farside_check_give_up_threads(const char *construct) {
    static bool has_said;
    struct log *log = has_threads ? open_log(false) : NULL;
    if (!log) return;
    if (!__atomic_load_n(&has_said, __ATOMIC_SEQ_CST)) end_era(log), count_threads_as_one(log);
    if (!__atomic_exchange_n(&has_said, true, __ATOMIC_SEQ_CST))
        fprintf(stderr, "shmem: PE %d: --check does not model %s, so it counts this PE's threads as one\n", job.info.rank, construct);
    close_log();
}
