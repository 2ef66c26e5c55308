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
THREAD_LOCAL bool is_hooked_thread, renames_calls;
THREAD_LOCAL struct ignoring ignoring;
bool has_hooks, has_threads, has_own_malloc, threads_share_name;
uint32_t *tickets;
void (*at_thread_end)(struct log *);

/* Keeps a signal handler, and the hooks of the library's own locks, out of an open log. */
static THREAD_LOCAL bool is_open;
static THREAD_LOCAL int saved_errno;

static pthread_mutex_t sharing = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t log_key;
/* The log of a thread that has ended goes to a new one, which the checker takes for the same. */
static struct log *oldest_spare, **after_spares = &oldest_spare;
static unsigned spare_count, log_count;
/* That would hide races between the two, so it waits behind so many others. */
enum { FEWEST_SPARES = 32 };

static void return_log(void *own) {
    struct log *log = own;
    static THREAD_LOCAL bool has_waited; /* for the program's destructors, which may make calls */
    if (!has_waited) return has_waited = true, (void)pthread_setspecific(log_key, log);
    if (job.phase == FORKED || is_open) return;
    struct log *opened = open_log(false);
    if (opened) at_thread_end(opened), close_log();
    farside_check_thread = &unlogged;
    is_open = true; /* for good, as later destructors would take another */
    pthread_mutex_lock(&sharing);
    log->next_spare = NULL;
    *after_spares = log, after_spares = &log->next_spare, spare_count++;
    pthread_mutex_unlock(&sharing);
}

static void make_log_key(void) { pthread_key_create(&log_key, return_log); }

/* Returns NULL if the job has ended. */
static struct log *new_log(void) {
    static const struct call call = {.name = "--check", .name_length = 7};
    struct log *log = mmap(NULL, sizeof *log, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (log != MAP_FAILED && (log->track = CORE(new_check_track()))) return log;
    if (!job.ended) fail(&call, "there is no memory for another thread's records");
    return NULL;
}

static struct log *take_log(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_log_key);
    pthread_mutex_lock(&sharing);
    struct log *log = spare_count > FEWEST_SPARES ? oldest_spare : NULL;
    if (log) oldest_spare = log->next_spare, spare_count--;
    log_count++;
    pthread_mutex_unlock(&sharing);
    if (!log && !(log = new_log())) return close_log(), NULL;
    log->hooked.stack = has_threads ? (struct call_stack){0} : unlogged.stack;
    pthread_setspecific(log_key, log);
    farside_check_thread = &log->hooked;
    if (!is_hooked_thread) count_threads_as_one(log);
    return log;
}

/* With no hooks, threads synchronise unseen, and a call of one may cover what another has gathered. So once there are two, all take turns at one log. */
struct log *common_log;
unsigned common_segments;
static struct log *first_log;
static pthread_mutex_t common_turn = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool has_turn;

/* The first log's thread may be in the midst of gathering an access with no lock. So that log is closed for good. */
static void replace_first_log(void) {
    threads_share_name = true;
    __atomic_add_fetch(&first_log->hooked.stack.hash, 1, __ATOMIC_SEQ_CST); /* its thread then finds no more patches */
    at_thread_end(first_log);
    common_log->gathering.is_unfenced = first_log->gathering.is_unfenced, common_log->gathering.is_unquieted = first_log->gathering.is_unquieted;
}

static struct log *open_in_turn(struct log *own) {
    pthread_mutex_lock(&common_turn);
    has_turn = true;
    if (!first_log) return first_log = take_log();
    if (common_log) return farside_check_thread = &unlogged, common_log;
    if (own) return own;
    if (!(common_log = new_log())) return close_log(), NULL;
    replace_first_log();
    return common_log;
}

struct log *open_log(bool for_call) {
    struct log *own = farside_check_thread != &unlogged ? (struct log *)farside_check_thread : NULL;
    if (!OBSERVERS.check || job.phase != RUNNING || job.ended || is_open || in_core || prepares_core || !(own || for_call || (is_hooked_thread && !has_own_malloc))) return NULL;
    if (ignoring.depths[IGNORE_HOOKS] && !for_call) return NULL;
    is_open = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    saved_errno = errno;
    if (!has_hooks) return open_in_turn(own);
    return own ? own : take_log();
}

void close_log(void) {
    if (has_turn) has_turn = false, pthread_mutex_unlock(&common_turn);
    errno = saved_errno;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    is_open = false;
}

/* Returns where the next record goes, or NULL if the job has ended. */
INLINE struct record *next_place(struct track *track) {
    if (UNLIKELY(track->head == track->limit)) {
        make_room(track);
        if (track->head == track->limit) return NULL;
    }
    return (struct record *)(track + 1) + (track->head / 2 & track->mask);
}

INLINE void advance(struct track *track, uint32_t records) { __atomic_store_n(&track->head, track->head + 2 * records, __ATOMIC_RELEASE); }

/* The ticket is taken once there is room, so the checker never waits long for one. */
INLINE void write_record(struct track *track, const struct record *r) {
    struct record *place = next_place(track);
    if (!place) return;
    *place = *r;
    if (r->flags & CHECK_TICKETED) place->ticket = __atomic_add_fetch(tickets, 1, __ATOMIC_SEQ_CST);
    advance(track, 1);
}

INLINE void write_latest(struct log *log) {
    if (log->latest.kind) write_record(log->track, &log->latest);
    log->latest.kind = 0;
}

void note(struct log *log, struct record r) {
    write_latest(log);
    if (UNLIKELY(ignoring.depths[IGNORE_ACCESSES])) r.flags |= CHECK_IGNORED;
    follow_order(&log->gathering, r);
    log->latest = r;
    log->in_segment++;
}

void note_words(struct log *log, const uint64_t *words, size_t count) {
    enum { EACH = sizeof(struct record) / sizeof *words };
    write_latest(log);
    for (struct record *place; count > 0 && (place = next_place(log->track));) {
        size_t room = (log->track->limit - log->track->head) / 2 * EACH, part = count < room ? count : room; /* a track wraps only at a limit */
        memcpy(place, words, part * sizeof *words);
        advance(log->track, (uint32_t)(part + EACH - 1) / EACH);
        words += part, count -= part;
    }
}

void note_aside(struct log *log, struct record r) {
    write_latest(log);
    r.flags |= CHECK_TICKETED;
    write_record(log->track, &r);
    if (log->in_segment == 0) log->in_segment = 1; /* the checker does not hold such records, so any number fit */
}

void end_segment(struct log *log) {
    if (log->in_segment == 0) return;
    bool has_room_for_ticket = log->latest.kind && log->latest.kind != CHECK_DEFINE && !(log->latest.flags & CHECK_GATHERED);
    if (!has_room_for_ticket) note(log, (struct record){.kind = CHECK_TICK});
    if (common_log) __atomic_add_fetch(&common_segments, 1, __ATOMIC_SEQ_CST);
    log->latest.flags |= CHECK_TICKETED;
    write_latest(log);
    log->in_segment = 0;
}

void count_threads_as_one(struct log *log) {
    threads_share_name = __atomic_load_n(&log_count, __ATOMIC_RELAXED) > 1;
    note(log, (struct record){.kind = has_hooks ? CHECK_ONE_THREAD : CHECK_CALLS_ONLY});
    end_segment(log);
}

void find_site(const struct log *log, uintptr_t code, const char *text, struct site *s) {
    const struct call_stack *stack = &log->hooked.stack;
    s->path[0] = code, s->call = text;
    for (unsigned i = 1; i < PATH_LENGTH; i++) s->path[i] = stack->frames[(stack->depth + 1 - i) % CALL_STACK].caller;
    s->hash = (uintptr_t)text * 0x9e3779b97f4a7c15;
    for (int i = 0; i < PATH_LENGTH && s->path[i]; i++) s->hash = ((s->hash ^ s->hash >> 32) + s->path[i]) * 0x9e3779b97f4a7c15;
}

__attribute__((noinline)) static void define_site(struct log *log, uint32_t number, const struct site *s) {
    for (int i = 0; i < PATH_LENGTH && s->path[i] && (s->call || !has_own_malloc); i++) note_module(&log->modules, s->path[i]);
    for (int i = 0; i < PATH_LENGTH && s->path[i]; i += 2) note(log, (struct record){.kind = CHECK_CALLERS, .address = s->path[i], .size = s->path[i + 1]});
    note(log, (struct record){.kind = CHECK_DEFINE, .site = number, .ticket = s->call ? CORE(check_name(s->call)) : 0});
}

uint32_t number_of(struct log *log, const struct site *s) {
    uint32_t number = (uint32_t)(s->hash >> 40) % CHECK_SITES;
    if (UNLIKELY(log->sites[number] != s->hash)) log->sites[number] = s->hash, define_site(log, number, s);
    return number;
}

uint32_t site_here(struct log *log, uintptr_t code, const char *text) {
    struct site s;
    find_site(log, code, text, &s);
    return number_of(log, &s);
}
