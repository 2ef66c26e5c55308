/* The C library's rounds and locks, for the model. The compiler's thread instrumentation reports their accesses.
 * The rest of the library is cut off, by its headers' guards. A PE is a thread here, and spins for as long as it must. */
#include <shmemx_direct.h>
#include <stdlib.h>

#include "../program/library.h"
#include "base/bridge.h"
#include "base/compiler.h"

static __thread struct {
    bool ended;
    struct job_info info;
} job;

#define FARSIDE_CONTEXT_H
#define FARSIDE_ENDING_H
#define FARSIDE_ENTRY_H
#define FARSIDE_FAILURE_H
#define FARSIDE_LOCATE_H
#define FARSIDE_PACE_H
#define FARSIDE_SEGMENTS_H
#define FARSIDE_WAIT_H

struct pace {};
#define begin_pace() ((struct pace){})
#define begin_near_pace() begin_pace()
#define pause_briefly(pace) (tell_model(PAUSES, pace, 0), true)

#define reach(address, bytes, pe, at) (*(at) = (char *)(address), true)
#define locate(...) (abort(), (struct { char *at; uint64_t ref; }){0})
#define require_aligned(...)
#define DIRECT ((struct shmemx_state){.all_direct = true})
#define same_executable false
#define find_global(address) false
#define BLOCKING
#define is_quiet() true
#define polled(succeeded) 0
#define quiet(...) abort()
#define fail(call, ...) ((void)(call), abort())
#define abandon_call() abort()

static void meet_in_core(call_t call, uintptr_t group, struct signature s) { tell_model(MEETS, NULL, 0); }
static void await_front_in_core(call_t call, void *word, uint16_t ticket) { tell_model(AWAITS_FRONT, word, ticket); }

static const struct core core = {.meet = meet_in_core, .await_front = await_front_in_core};
#define CORE(invocation) core.invocation

#include "calls/lock.c"
#include "teams/round.c"

void ring_armed(uint32_t *doorbell) { abort(); }

void perform(struct request r) {
    job.info = (struct job_info){.rank = r.rank, .spin_turns = 1, .lock_seats = (struct lock_seat *)r.lock_seats};
    struct group world = {.size = r.size, .me = r.rank, .nodes = (struct node *)r.nodes, .doorbells = (uint32_t *)r.doorbells};
    switch (r.operation) {
    case BARRIER: return meet(NULL, &world, (struct signature){.what = KIND_BARRIER});
    case SET_LOCK: return set_lock(NULL, (long *)r.lock);
    case CLEAR_LOCK: return clear_lock(NULL, (long *)r.lock);
    }
}
