/* The slow side of patch.h: deciding which accesses are gathered, and turning patches into records. */
#ifndef FARSIDE_GATHER_H
#define FARSIDE_GATHER_H

#include "check/log.h"

#pragma GCC visibility push(hidden)

/* One access, by the program or by a call. */
struct access_made {
    uintptr_t accessor, code;
    const char *call; /* or NULL */
    uintptr_t address;
    size_t size;
    struct record manner; /* all but its bytes and its site */
    bool publishes;       /* it may raise a flag for another thread */
};

/* Reports whether an access races with an earlier one of its site. */
PATCH_STEP bool must_be_new(int kind, int flags) { return kind == CHECK_PUT || (kind == CHECK_WRITE && flags & CHECK_LATER); }

/* A fence or a quiet covers the calls of the PE's other threads too. */
static inline bool gathers_order(const struct log *log) { return !has_threads && gathers_calls(log); }
static inline bool follows_record(const struct gathering *g, int kind) { return kind == CHECK_FENCE ? g->is_unfenced : g->is_unquieted; }

/* Reports whether a fence or a quiet of the default context would add nothing. */
static inline bool is_needless(const struct log *log, int kind) {
    const struct gathering *g = &log->gathering;
    return gathers_order(log) && !follows_record(g, kind) && (!g->has_open || g->completed_count == g->used_count);
}

/* Returns false if the access must have a record of its own. */
bool gather(struct log *, const struct access_made *);
/* Likewise for a CHECK_FENCE or a CHECK_QUIET of the default context. */
bool gather_order(struct log *, int kind, uintptr_t code);
/* Gives an access a segment of its own. */
void note_at_once(struct log *, const struct access_made *);
/* Has a gathered call checked for leaving its global. Its last block lies so far from its first. */
void note_reach(struct log *, uint32_t site, uintptr_t first, ptrdiff_t to_last, size_t block_size);
/* Turns all patches into records. The segment must end before the next is gathered. */
void close_patches(struct log *);
/* Is close_patches before a record that orders accesses. */
void end_era(struct log *);

#pragma GCC visibility pop

#endif
