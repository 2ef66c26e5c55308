#include "exports/binding.h"

#include "base/doorbell.h"
#include "calls/wait.h"
#include "check/checked_rma.h"
#include "crossing/ending.h"
#include "memory/heap.h"
#include "observe/observe.h"

static char *first_copy(const void *block, size_t *stride) {
    const struct shmemx_window *window = find_block((uintptr_t)block);
    *stride = window ? window->stride : 0;
    return window ? (char *)(window->start + window->to_first) : NULL;
}

static void set_failed_polls(unsigned count) { shmemx_failed_polls = count; }

struct binding farside_binding(void) {
    return (struct binding){job.info.first_near, job.direct_pes, DIRECT.all_direct, job.info.pe_infos, ring_armed, first_copy,
                            job.info.polls_per_yield, job.info.asked, set_failed_polls,
                            OBSERVERS.trace & TRACED, OBSERVERS.trace & PROFILED, OBSERVERS.check, &OBSERVERS.probes, rename_next, begin_whole, end_whole,
                            credit_last, recorder ? recorder->accounts : NULL, note_own_access, flush_at_ending};
}
