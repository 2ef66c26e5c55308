/* Recording calls for a trace and a profile, as package recording does for Go. */
#include "observe/observe.h"

#include <errno.h>

#include "check/log.h"
#include "crossing/entry.h"
#include "teams/team.h"

/* Tools compare this section's address with the one in a note, in case the library was relinked. */
__asm__(".pushsection .stapsdt.base, \"a\", %progbits\n"
        ".globl probe_base\n"
        ".hidden probe_base\n"
        "probe_base: .byte 0\n"
        ".popsection");

THREAD_LOCAL bool has_pass;
THREAD_LOCAL struct origin origin;
static THREAD_LOCAL bool recording;
static THREAD_LOCAL struct call_name *next_name;
static THREAD_LOCAL bool in_whole, whole_recorded;

INLINE bool lacks_room(const struct track *track) { return OBSERVERS.trace & TRACED && track->head == track->limit; }

/* Gets what a call lacks of a recorder, a path, and room in the track. It returns NULL if that cannot be. */
__attribute__((noinline)) static struct path *prepare(struct path *path, struct origin from, struct call_name name, int category) {
    if (in_core) return NULL;
    int saved = errno;
    current_tally = NULL;
    if (!recorder) borrow_recorder();
    if (recorder && !path && !(path = known_path(&recorder->paths, from))) path = learn_path(&recorder->paths, from, name, category, recorder->book_in_core);
    if (path && lacks_room(recorder->track) && !CORE(make_room(recorder->track))) stop_recording(TRACED);
    errno = saved;
    return path;
}

INLINE struct event *current_event(struct track *track) { return (struct event *)(track + 1) + (track->head / 2 & track->mask); }

INLINE bool record(struct origin from, struct call_name name, int category, int target, int64_t bytes, bool may_be_short) {
    if (UNLIKELY(recording)) return false; /* in a signal handler */
    recording = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct path *path = recorder ? known_path(&recorder->paths, from) : NULL;
    if (UNLIKELY(!path || lacks_room(recorder->track)) && !(path = prepare(path, from, name, category))) return recording = false;
    struct recorder *r = recorder;
    r->in_call = true;
    if ((r->is_tracing = OBSERVERS.trace & TRACED)) {
        *current_event(r->track) = (struct event){.start = ticks(), .bytes = (uint64_t)bytes, .name = path->site, .target = (uint32_t)target};
        __atomic_store_n(&r->track->head, r->track->head + 1, __ATOMIC_RELEASE);
    }
    if (!path->tally) return true;
    r->is_from_c = from.code;
    begin_counting(path->tally, category, target, bytes, may_be_short && bytes <= TALLY_SHORT_BYTES);
    return true;
}

static void note_missed(void) {
    if (OBSERVERS.trace & TRACED) __atomic_fetch_add(job.info.missed_events, 1, __ATOMIC_RELAXED);
    if (OBSERVERS.trace & PROFILED) __atomic_fetch_add(job.info.missed_counts, 1, __ATOMIC_RELAXED);
}

bool begin_call(const char *text, int category, int target, int64_t bytes, bool may_be_short) {
    bool recorded = false;
    struct origin from = next_name ? (struct origin){.function = next_name} : origin;
    struct call_name name = next_name ? *next_name : (struct call_name){text, NULL};
    next_name = NULL, counting = NULL;
    if (!in_whole) call_text = name.text;
    if (OBSERVERS.trace && !in_whole && !(recorded = record(from, name, category, target, bytes, may_be_short))) note_missed();
    has_pass = true;
    return recorded;
}

bool begin_query(const char *text) {
    next_name = NULL;
    if (!in_whole) call_text = text;
    has_pass = true;
    return false;
}

void end_call(bool recorded) {
    has_pass = false; /* unused if the last tool has just left */
    if (!recorded || !OBSERVERS.trace) return;
    struct recorder *r = recorder;
    if (r->book) end_counting(), counting = r->is_from_c ? r : NULL;
    if (r->is_tracing) {
        current_event(r->track)->end = ticks();
        __atomic_store_n(&r->track->head, r->track->head + 1, __ATOMIC_RELEASE);
    }
    r->in_call = false;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    recording = false;
}

void rename_next(struct call_name *name) {
    next_name = name, counting = NULL, renames_calls = true;
    if (recorder && !in_whole) recorder->timing.tally = NULL; /* a query will leave it so */
}

void begin_whole(struct call_name *name, int category, int target, int64_t bytes) {
    rename_next(name);
    whole_recorded = name && begin_call(NULL, category, target, bytes, category <= TRACE_ATOMIC);
    has_pass = false;
    in_whole = true;
}

void end_whole(void) {
    in_whole = false;
    end_call(whole_recorded);
}

struct tally *credit_last(struct call_name *name) {
    if (!(OBSERVERS.trace & PROFILED) || !recorder || in_whole || !recorder->timing.tally) return NULL;
    if (!name) return recorder->timing.tally;
    const struct path *path = prepare(NULL, (struct origin){.function = name}, *name, recorder->timing.category);
    if (path) recount_last(path->tally);
    return path ? path->tally : NULL;
}

/* Whoever waits for this process may read the files at once. */
__attribute__((destructor)) static void flush_files(void) {
    current_tally = NULL;
    if ((job.info.missed_events || job.info.missed_counts) && job.phase != FORKED && !in_core) CORE(flush_files());
}

int target_of(shmem_ctx_t handle, int pe) {
    if (handle == SHMEM_CTX_DEFAULT) return (unsigned)pe < (unsigned)job.info.size ? pe : TRACE_NONE;
    const struct object *context = object_of(handle, CONTEXT);
    return context && (unsigned)pe < (unsigned)context->group.size ? pe_of(&context->group, pe) : TRACE_NONE;
}

size_t members_of(shmem_team_t handle) {
    const struct object *team = object_of(handle, TEAM);
    return team ? (size_t)team->group.size : 0;
}
