/* The state of this PE. */
#ifndef FARSIDE_STATE_H
#define FARSIDE_STATE_H

#include <shmem.h>

#include "base/bridge.h"
#include "base/compiler.h"

#pragma GCC visibility push(hidden)

enum phase { NOT_STARTED, RUNNING, FINALIZED, FORKED };

extern struct job {
    /* So many PEs from info.first_near can be loaded and stored. This and
     * the next three are zero unless the job is running, so the fast paths need no other test. */
    unsigned direct_pes;
    unsigned posted_pes; /* all of them if operations may go to outboxes, and otherwise zero */
    bool all_direct, keeps_order;
    bool ended; /* before its time, and this process is on its way out */
    enum phase phase;
    struct job_info info;
} job;

/* Returns a PE's number among those of this host, or -1. */
INLINE int local_rank_of(int pe) { return job.info.local_ranks ? job.info.local_ranks[pe] : pe; }

INLINE void set_phase(enum phase phase) {
    job.phase = phase;
    job.direct_pes = phase == RUNNING && job.info.near_direct ? job.info.near_in_a_row : 0;
    job.posted_pes = phase == RUNNING && job.info.routes ? (unsigned)job.info.size : 0;
    job.all_direct = phase == RUNNING && job.info.all_direct;
    job.keeps_order = phase == RUNNING && job.info.keeps_order;
}

/* Reports whether no operation of this PE is in a transport. */
INLINE bool is_quiet(void) {
    return LIKELY(job.all_direct) || (job.posted_pes && !__atomic_load_n(job.info.unquiet, __ATOMIC_ACQUIRE));
}

/* This thread is in a call of the core. */
extern THREAD_LOCAL bool in_core;

/* Who observes calls. See observe/observe.h. */
extern union observers {
    struct {
        uint16_t probes; /* the semaphore of every probe, to which tools add */
        bool trace, check;
    };
    uint32_t any;
} observers;

INLINE void set_tracing(bool on) { __atomic_store_n(&observers.trace, on, __ATOMIC_RELAXED); }

#pragma GCC visibility pop

#endif
