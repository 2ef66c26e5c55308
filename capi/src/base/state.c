#include "base/state.h"

#include "base/doorbell.h"

struct job job;
THREAD_LOCAL bool in_core;

/* The kernel finds the probes' semaphore by its place in the file, so it cannot be in the bss. */
__attribute__((section(".probes"), aligned(64))) union padded_state states[SHMEMX_LAYOUTS];
extern __typeof__(states) shmemx_states __attribute__((alias("states"), visibility("default")));
/* states.ld puts this right after them. */
__attribute__((section(".bss.granules"))) const struct shmemx_window *granule_windows[SHMEMX_GRANULES];

_Static_assert(sizeof *states == SHMEMX_STATE_SIZE && SHMEMX_LAYOUT < SHMEMX_LAYOUTS, "each layout has its place");
_Static_assert(SHMEMX_GRAIN == HEAP_GRAIN && SHMEMX_DOORBELL_STRIDE == PE_INFO_SIZE, "a new layout must follow the core");

void set_phase(enum phase phase) {
    bool runs = phase == RUNNING;
    job.phase = phase;
    job.posted_pes = runs && job.info.routes ? (unsigned)job.info.size : 0;
    DIRECT.gate.parts.first_near = job.info.first_near;
    DIRECT.poll_mask = job.info.polls_per_yield - 1;
    DIRECT.asked = job.info.asked;
    DIRECT.doorbells = job.info.pe_infos;
    DIRECT.ring = ring_armed;
    DIRECT.rank = job.info.rank;
    DIRECT.size = runs ? job.info.size : 0;
    DIRECT.all_direct = runs && job.info.all_direct;
    DIRECT.keeps_order = runs && job.info.keeps_order;
    DIRECT.direct_pes = runs && job.info.near_direct ? job.info.near_in_a_row : 0;
}
