/* Recording calls in the tracks of a trace, as package trace does for Go. */
#include "observe/observe.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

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
static THREAD_LOCAL bool recording;
static THREAD_LOCAL struct track *track;
static THREAD_LOCAL struct call_name *next_name;
static THREAD_LOCAL bool in_whole, whole_recorded;

INLINE uint64_t ticks(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#endif
}

/* The track of a thread that has ended goes to the next new one. */
static struct loan {
    struct track *track;
    struct loan *next;
} *returned;
static pthread_mutex_t lending = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t loan_key;

static void return_track(void *own) {
    struct loan *loan = own;
    if (job.phase == FORKED) return;
    if (recording) { /* cancelled within a call, which stays in the track as unfinished */
        free(loan);
        return;
    }
    track = NULL;
    pthread_mutex_lock(&lending);
    loan->next = returned;
    returned = loan;
    pthread_mutex_unlock(&lending);
}

static void make_loan_key(void) { pthread_key_create(&loan_key, return_track); }

static void borrow_track(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_loan_key);
    pthread_mutex_lock(&lending);
    struct loan *loan = returned;
    if (loan) returned = loan->next;
    pthread_mutex_unlock(&lending);
    if (!loan && (loan = malloc(sizeof *loan))) loan->track = CORE(new_track());
    if (loan && (track = loan->track)) pthread_setspecific(loan_key, loan);
    else free(loan);
}

/* Gets what a call lacks of a name, a track, and room in it. */
__attribute__((noinline)) static bool prepare(uint32_t *name, const char *text, int category) {
    if (in_core) return false;
    int saved = errno;
    if (!__atomic_load_n(name, __ATOMIC_ACQUIRE)) __atomic_store_n(name, CORE(trace_name(category, text)), __ATOMIC_RELEASE);
    if (!track) borrow_track();
    if (track && track->head == track->limit && !CORE(make_room(track))) set_tracing(false);
    errno = saved;
    return track && __atomic_load_n(name, __ATOMIC_RELAXED);
}

INLINE struct event *current_event(void) { return (struct event *)(track + 1) + (track->head / 2 & track->mask); }

INLINE bool record(uint32_t *name, const char *text, int category, int target, int64_t bytes) {
    if (UNLIKELY(recording)) return false; /* in a signal handler */
    recording = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    bool ready = track && track->head != track->limit && __atomic_load_n(name, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!ready) && !prepare(name, text, category)) return recording = false;
    *current_event() = (struct event){.start = ticks(), .bytes = (uint64_t)bytes, .name = *name, .target = (uint32_t)target};
    __atomic_store_n(&track->head, track->head + 1, __ATOMIC_RELEASE);
    return true;
}

bool begin_call(uint32_t *name, const char *text, int category, int target, int64_t bytes) {
    bool recorded = false;
    if (next_name) name = &next_name->in_trace, text = next_name->text, next_name = NULL;
    if (!in_whole) call_text = text;
    if (OBSERVERS.trace && !in_whole && !(recorded = record(name, text, category, target, bytes)))
        __atomic_fetch_add(job.info.missed_calls, 1, __ATOMIC_RELAXED);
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
    current_event()->end = ticks();
    __atomic_store_n(&track->head, track->head + 1, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    recording = false;
}

void rename_next(struct call_name *name) { next_name = name; }

void begin_whole(struct call_name *name, int category, int target, int64_t bytes) {
    whole_recorded = name && begin_call(&name->in_trace, name->text, category, target, bytes);
    has_pass = false;
    in_whole = true;
}

void end_whole(void) {
    in_whole = false;
    end_call(whole_recorded);
}

/* Whoever waits for this process may read the file at once. */
__attribute__((destructor)) static void flush_trace(void) {
    if (job.info.missed_calls && job.phase != FORKED && !in_core) CORE(flush_trace());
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
