/* The state of this PE. */
#ifndef FARSIDE_STATE_H
#define FARSIDE_STATE_H

#include <shmem.h>
#include <shmemx_direct.h>

#include "base/bridge.h"
#include "base/compiler.h"

#pragma GCC visibility push(hidden)

enum phase { NOT_STARTED, RUNNING, FINALIZED, FORKED };

extern struct job {
    /* These two are zero unless the job is running, so the fast paths need no other test. */
    unsigned direct_pes; /* so many PEs from info.first_near can be loaded and stored */
    unsigned posted_pes; /* all of them if operations may go to outboxes, and otherwise zero */
    bool ended; /* before its time, and this process is on its way out */
    enum phase phase;
    struct job_info info;
} job;

/* What the direct path reads. Programs know the array as shmemx_states. */
extern union padded_state {
    struct shmemx_state state;
    char padding[SHMEMX_STATE_SIZE];
} states[SHMEMX_LAYOUTS];
#define DIRECT (states[SHMEMX_LAYOUT].state)
extern struct shmemx_tables tables;
/* An entry point has dealt with observers already, so it has a gate of its own. */
#define DIRECT_PATH ((struct shmemx_path){&DIRECT, &tables, ~job.direct_pes, job.info.first_near})
/* Who observes calls. See observe/observe.h. */
#define OBSERVERS (DIRECT.gate.parts)

/* Returns a PE's number among those of this host, or -1. */
INLINE int local_rank_of(int pe) { return job.info.local_ranks ? job.info.local_ranks[pe] : pe; }

void set_phase(enum phase);

/* Reports whether no operation of this PE is in a transport. */
INLINE bool is_quiet(void) {
    return LIKELY(DIRECT.all_direct) || (job.posted_pes && !__atomic_load_n(job.info.unquiet, __ATOMIC_ACQUIRE));
}

/* This thread is in a call of the core. */
extern THREAD_LOCAL bool in_core;

/* The bits of OBSERVERS.trace. */
enum { TRACED = 1, PROFILED = 2 };

INLINE void start_recording(void) { OBSERVERS.trace = (job.info.missed_events ? TRACED : 0) | (job.info.missed_counts ? PROFILED : 0); }
INLINE void stop_recording(uint8_t what) { __atomic_fetch_and(&OBSERVERS.trace, ~what, __ATOMIC_RELAXED); }

#pragma GCC visibility pop

#endif
