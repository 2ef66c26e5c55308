#include "check/start.h"

#include <stdio.h>

#include "check/annotations.h"
#include "check/room.h"
#include "check/threads.h"
#include "check/whereabouts.h"
#include "crossing/entry.h"
#include "memory/segments.h"

/* The loader runs a program's resolvers, as of target_clones, before it gives thread-local variables their first values. It runs this one before those. */
static void do_nothing(void) {}
static __attribute__((used)) void (*ready_for_resolvers(void))(void) { return farside_check_thread = &unlogged, do_nothing; }
void resolved_early(void) __attribute__((ifunc("ready_for_resolvers"), visibility("hidden")));
static __attribute__((used)) void (*const needs_resolving)(void) = resolved_early;

void farside_check_enable(bool sees_threads) {
    if (job.phase != NOT_STARTED && !OBSERVERS.check)
        fprintf(stderr, "shmem: PE %d: a library that was built with --check came after shmem_init; this run is not checked, unless oshrun gets --check\n", job.info.rank);
    find_unfollowed();
    if (has_own_malloc && OBSERVERS.check && job.phase == RUNNING) note_all_modules();
    has_hooks = true, is_hooked_thread |= sees_threads;
}

void ask_for_check(call_t call) {
    if (has_hooks) CORE(ask_for_check(call));
}

void start_check(void) {
    if (OBSERVERS.check || !(tickets = CORE(start_check()))) return;
    checker = CORE(check_reader());
    if (has_own_malloc) note_all_modules();
    at_thread_end = note_thread_end;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    OBSERVERS.check = true;
    struct log *log = open_log(true);
    for (const struct segment *s = variables; log && s < variables + variable_count; s++) {
        note_module(&log->modules, s->start);
        note(log, (struct record){.kind = CHECK_GLOBALS, .address = s->start + s->window.to_ref, .size = s->size});
        note(log, (struct record){.kind = CHECK_TICK, .address = s->start});
        note(log, (struct record){.kind = CHECK_TICK});
        watch_copies(s->start, s->size);
    }
    if (log) end_segment(log), close_log();
    if (has_threads) follow_threads();
    if (has_own_malloc) farside_check_give_up_threads("threads that start before shmem_init in a program with its own malloc");
    note_early_excuses();
}
