/* Loads or stores of one site that go to many regions of the PE's own memory, and to each only a few times.
 * A list of their addresses costs far less than a patch for each region. */
#ifndef FARSIDE_SCATTER_H
#define FARSIDE_SCATTER_H

#include "check/log.h"

#pragma GCC visibility push(hidden)

static inline unsigned scatter_index(uintptr_t accessor) { return (unsigned)(accessor >> 32) % SCATTERS; }

static inline bool try_scatter(struct scatters *s, uintptr_t accessor, uintptr_t address, size_t size) {
    unsigned i = scatter_index(accessor);
    struct scatter *list = &s->all[i];
    uint32_t count = list->count;
    if (list->accessor != accessor || address - list->start >= list->span || size != list->size || count == SCATTER_LENGTH) return false;
    s->refs[i][count] = address + list->to_ref;
    list->count = count + 1;
    return true;
}

/* Is told when a plain load or store begins a patch. After a few that have stayed thin, the site gets a list. */
void count_patch(struct log *, const struct patch *, uintptr_t accessor, uintptr_t code, uintptr_t address, size_t size, int kind);
/* Turns the lists into records. */
void close_scatters(struct log *);

#pragma GCC visibility pop

#endif
