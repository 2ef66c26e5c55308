/* Waits, tests and locks. */
#include "check/call.h"
#include "check/checked.h"

/* A test that fails observes too. A loop of them fills only a patch. */
static void note_look(call_t call, const void *words, size_t count, bool succeeded) {
    struct log *log = succeeded || count == 0 ? NULL : open_log(true);
    if (log) {
        struct access_made a = {accessor_at(&log->hooked, call_code, CHECK_POLL), call_code, NULL, (uintptr_t)words, count * call->size, {.kind = CHECK_POLL}, false};
        if (!try_gather(&log->hooked, a.accessor, a.address, a.size, false) && !gather(log, &a)) note_at_once(log, &a);
        close_log();
    }
    if (!succeeded) return;
    RECORDING(log) note_remote(log, towards(log, CHECK_OBSERVE, SHMEM_CTX_DEFAULT, job.info.rank), whole(words, count * call->size));
}

/* A wait may never end, and what came before it should be judged all the same. */
static void note_waiting(enum patience patience) {
    if (patience == WAIT) RECORDING(log) {}
}

uint64_t checked_read_one(call_t call, const void *ivar) {
    uint64_t seen = read_one(call, ivar);
    return note_look(call, ivar, 1, true), seen;
}

uint64_t checked_wait_one(call_t call, const void *ivar, int cmp, uint64_t value) {
    note_waiting(WAIT);
    uint64_t seen = wait_one(call, ivar, cmp, value);
    return note_look(call, ivar, 1, true), seen;
}

int checked_test_one(call_t call, const void *ivar, int cmp, uint64_t value) {
    int holds = test_one(call, ivar, cmp, value);
    return note_look(call, ivar, 1, holds), holds;
}

int checked_match_all(call_t call, enum patience patience, struct condition c) {
    note_waiting(patience);
    int holds = match_all(call, patience, c);
    return note_look(call, c.ivars, c.count, holds), holds;
}

size_t checked_match_any(call_t call, enum patience patience, struct condition c) {
    note_waiting(patience);
    size_t index = match_any(call, patience, c);
    return note_look(call, c.ivars, c.count, index != SIZE_MAX), index;
}

size_t checked_match_some(call_t call, enum patience patience, struct condition c, size_t *indices) {
    note_waiting(patience);
    size_t count = match_some(call, patience, c, indices);
    return note_look(call, c.ivars, c.count, count > 0), count;
}

static void note_lock(struct log *log, int kind, long *lock) { note(log, (struct record){.kind = kind, .address = whereabouts_of((uintptr_t)lock).ref}); }

void checked_set_lock(call_t call, long *lock) {
    note_waiting(WAIT);
    set_lock(call, lock);
    RECORDING(log) note_lock(log, CHECK_ACQUIRE, lock);
}

int checked_test_lock(call_t call, long *lock) {
    int is_busy = test_lock(call, lock);
    if (!is_busy) RECORDING(log) note_lock(log, CHECK_ACQUIRE, lock);
    return is_busy;
}

void checked_clear_lock(call_t call, long *lock) {
    RECORDING(log) note_order(log, CHECK_QUIET, SHMEM_CTX_DEFAULT, 0), note_lock(log, CHECK_RELEASE, lock);
    clear_lock(call, lock);
}
