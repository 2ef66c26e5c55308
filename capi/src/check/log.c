#include "check/log.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "check/room.h"
#include "crossing/entry.h"

struct hooked_thread unlogged;
__thread struct hooked_thread *farside_check_thread = &unlogged;

THREAD_LOCAL uintptr_t call_code;
THREAD_LOCAL const char *call_text;
THREAD_LOCAL bool is_hooked_thread;
THREAD_LOCAL struct ignoring ignoring;
bool has_hooks, has_threads, has_own_malloc;
uint32_t *tickets;
void (*at_thread_end)(struct log *);

/* Keeps a signal handler, and the hooks of the library's own locks, out of an open log. */
static THREAD_LOCAL bool is_open;
static THREAD_LOCAL int saved_errno;

static pthread_mutex_t sharing = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t log_key;
/* The log of a thread that has ended goes to a new one, which the checker takes for the same. */
static struct log *oldest_spare, **after_spares = &oldest_spare;
static unsigned spare_count;
/* That would hide races between the two, so it waits behind so many others. */
enum { FEWEST_SPARES = 32 };

static void return_log(void *own) {
    struct log *log = own;
    if (job.phase == FORKED || is_open) return;
    if (open_log(false)) at_thread_end(log), close_log();
    farside_check_thread = &unlogged;
    is_open = true; /* for good, as later destructors would take another */
    pthread_mutex_lock(&sharing);
    log->next_spare = NULL;
    *after_spares = log, after_spares = &log->next_spare, spare_count++;
    pthread_mutex_unlock(&sharing);
}

static void make_log_key(void) { pthread_key_create(&log_key, return_log); }

static struct log *take_log(void) {
    static const struct call call = {.name = "--check", .name_length = 7};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_log_key);
    pthread_mutex_lock(&sharing);
    struct log *log = spare_count > FEWEST_SPARES ? oldest_spare : NULL;
    if (log) oldest_spare = log->next_spare, spare_count--;
    pthread_mutex_unlock(&sharing);
    if (!log) {
        log = mmap(NULL, sizeof *log, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (log == MAP_FAILED || !(log->track = CORE(new_check_track()))) {
            if (!job.ended) fail(&call, "there is no memory for another thread's records");
            close_log();
            return NULL;
        }
    }
    memset(log->hooked.callers, 0, sizeof log->hooked.callers);
    if (!has_threads) memcpy(log->hooked.callers, unlogged.callers, sizeof unlogged.callers), log->hooked.depth = unlogged.depth;
    pthread_setspecific(log_key, log);
    farside_check_thread = &log->hooked;
    if (!is_hooked_thread) count_threads_as_one(log);
    return log;
}

struct log *open_log(bool for_call) {
    bool has_log = farside_check_thread != &unlogged;
    if (!OBSERVERS.check || job.phase != RUNNING || job.ended || is_open || in_core || prepares_core || !(has_log || for_call || (is_hooked_thread && !has_own_malloc))) return NULL;
    if (ignoring.depths[IGNORE_HOOKS] && !for_call) return NULL;
    is_open = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    saved_errno = errno;
    return has_log ? (struct log *)farside_check_thread : take_log();
}

void close_log(void) {
    errno = saved_errno;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    is_open = false;
}

/* The ticket is taken once there is room, so the checker never waits long for one. */
INLINE void write_record(struct track *track, const struct record *r) {
    if (UNLIKELY(track->head == track->limit)) {
        make_room(track);
        if (track->head == track->limit) return; /* the job has ended */
    }
    struct record *place = (struct record *)(track + 1) + (track->head / 2 & track->mask);
    *place = *r;
    if (r->flags & CHECK_TICKETED) place->ticket = __atomic_add_fetch(tickets, 1, __ATOMIC_SEQ_CST);
    __atomic_store_n(&track->head, track->head + 2, __ATOMIC_RELEASE);
}

void note(struct log *log, struct record r) {
    if (log->latest.kind) write_record(log->track, &log->latest);
    if (UNLIKELY(ignoring.depths[IGNORE_ACCESSES])) r.flags |= CHECK_IGNORED;
    log->latest = r;
    log->in_segment++;
}

void end_segment(struct log *log) {
    if (log->in_segment == 0) return;
    if (log->latest.kind == CHECK_DEFINE) note(log, (struct record){.kind = CHECK_TICK}); /* which has room for a ticket */
    log->latest.flags |= CHECK_TICKETED;
    write_record(log->track, &log->latest);
    log->latest.kind = 0;
    log->in_segment = 0;
}

void count_threads_as_one(struct log *log) {
    note(log, (struct record){.kind = has_hooks ? CHECK_ONE_THREAD : CHECK_CALLS_ONLY});
    end_segment(log);
}

void find_path(const struct log *log, uintptr_t code, uintptr_t path[PATH_LENGTH]) {
    path[0] = code;
    for (unsigned i = 1; i < PATH_LENGTH; i++) path[i] = log->hooked.callers[(log->hooked.depth - i) % CALL_STACK];
}

__attribute__((noinline)) static void define_site(struct log *log, uint32_t site, const uintptr_t path[PATH_LENGTH], const char *text) {
    for (int i = 0; i < PATH_LENGTH && path[i] && (text || !has_own_malloc); i++) note_module(&log->modules, path[i]);
    for (int i = 0; i < PATH_LENGTH && path[i]; i += 2) note(log, (struct record){.kind = CHECK_CALLERS, .address = path[i], .size = path[i + 1]});
    note(log, (struct record){.kind = CHECK_DEFINE, .site = site, .ticket = text ? CORE(check_name(text)) : 0});
}

uint32_t site_at(struct log *log, const uintptr_t path[PATH_LENGTH], const char *text) {
    uint64_t hash = (uintptr_t)text * 0x9e3779b97f4a7c15;
    for (int i = 0; i < PATH_LENGTH && path[i]; i++) hash = ((hash ^ hash >> 32) + path[i]) * 0x9e3779b97f4a7c15;
    uint32_t site = (uint32_t)(hash >> 40) % CHECK_SITES;
    if (UNLIKELY(log->sites[site] != hash)) log->sites[site] = hash, define_site(log, site, path, text);
    return site;
}

uint32_t site_here(struct log *log, uintptr_t code, const char *text) {
    uintptr_t path[PATH_LENGTH];
    find_path(log, code, path);
    return site_at(log, path, text);
}
