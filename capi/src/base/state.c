#include "base/state.h"

#include "base/doorbell.h"

struct job job;
THREAD_LOCAL bool in_core;

/* The kernel finds the probes' semaphore by its place in the file, so it cannot be in the bss. */
__attribute__((section(".probes"), aligned(64))) union padded_state states[SHMEMX_LAYOUTS] = {
    [0 ... SHMEMX_LAYOUTS - 1].state.gate.parts.inverted_pes = ~0u};
extern __typeof__(states) shmemx_states __attribute__((alias("states"), visibility("default")));
/* states.ld puts this right after them. */
__attribute__((section(".bss.tables"), aligned(64))) struct shmemx_tables tables;

_Static_assert(sizeof *states == SHMEMX_STATE_SIZE && SHMEMX_LAYOUT < SHMEMX_LAYOUTS, "each layout has its place");
_Static_assert(SHMEMX_DOORBELL_STRIDE == PE_INFO_SIZE, "a new layout must follow the core");

void set_phase(enum phase phase) {
    bool runs = phase == RUNNING;
    job.phase = phase;
    job.posted_pes = runs && job.info.routes ? (unsigned)job.info.size : 0;
    job.direct_pes = runs && job.info.near_direct ? job.info.near_in_a_row : 0;
    DIRECT.poll_mask = job.info.polls_per_yield - 1;
    DIRECT.asked = job.info.asked;
    DIRECT.doorbells = job.info.pe_infos;
    DIRECT.ring = ring_armed;
    DIRECT.rank = job.info.rank;
    DIRECT.size = job.info.size;
    DIRECT.all_direct = runs && job.info.all_direct;
    DIRECT.keeps_order = runs && job.info.keeps_order;
    /* Inlined calls save a load by counting from PE 0. On other hosts, they call the library. */
    __atomic_store_n(&DIRECT.gate.parts.inverted_pes, ~(job.info.first_near == 0 ? job.direct_pes : 0), __ATOMIC_RELEASE);
}
