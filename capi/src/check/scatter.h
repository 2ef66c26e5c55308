/* Loads or stores of one site that go to many regions of the PE's own memory, and to each only a few times.
 * A list of their addresses costs far less than a patch for each region. */
#ifndef FARSIDE_SCATTER_H
#define FARSIDE_SCATTER_H

#include "check/site.h"

#pragma GCC visibility push(hidden)

struct log;
struct access_made;

enum { SCATTERS = 64, SCATTER_LENGTH = 1 << 12 };

struct scatter {
    uintptr_t accessor;
    /* It takes so many bytes at a time, at the addresses from start to start + span. That is zero while it takes none. */
    uintptr_t start, span, to_ref;
    uint32_t size, count;
    uint8_t kind, regions; /* those in which it has begun a patch */
    struct site site;
};

struct scatters {
    uint64_t used; /* a bit for each */
    struct scatter all[SCATTERS];
    uint64_t refs[SCATTERS][SCATTER_LENGTH];
};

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

/* Is told when a plain load or store begins a patch. After a few, the site gets a list. */
void count_region(struct log *, const struct access_made *);
/* Turns the lists into records. */
void close_scatters(struct log *);

#pragma GCC visibility pop

#endif
