/* The slow side of patch.h: deciding which accesses are gathered, and turning patches into records. */
#ifndef FARSIDE_GATHER_H
#define FARSIDE_GATHER_H

#include "check/scatter.h"
#include "check/sheets.h"

#pragma GCC visibility push(hidden)

struct log;

/* One access, by the program or by a call. */
struct access_made {
    uintptr_t accessor, code;
    const char *call; /* or NULL */
    uintptr_t address;
    size_t size;
    struct record manner; /* all but its bytes and its site */
    bool publishes;       /* it may raise a flag for another thread */
};

/* What a patch's records need. */
struct patch_origin {
    struct record manner; /* its address is the region's, and its size that of the first access */
    struct site site;
    uint32_t era; /* in which it was last used */
    uint8_t jumps; /* how often its range has started anew since */
    uint8_t shift;
    uint16_t place; /* of its patch */
};

enum { PATCHES = PATCH_PLACES / 2, ACCESSOR_COUNTS = 1 << 10, OPEN_REGION_BITS = 1 << 12 };

struct gathering {
    /* An era ends with each call that meets another thread. */
    uint32_t era;
    unsigned patch_count, used_count;
    unsigned completed_count;      /* so many of those in use have been followed by a fence or a quiet that has no record */
    bool is_unfenced, is_unquieted; /* some record of the default context is */
    bool streams, has_open;         /* some patch in use publishes, or is open */
    uint64_t open_regions[OPEN_REGION_BITS / 64];
    /* Accessors that share a count are only gathered sooner. */
    struct recorded {
        uint32_t era;
        uint8_t in_era, ever, repeats;
    } recorded[ACCESSOR_COUNTS];
    struct sheets sheets;
    struct scatters scatters;
    uint16_t used[PATCHES], origin_at[PATCH_PLACES]; /* indices of origins */
    struct patch_origin origins[PATCHES];
};

PATCH_STEP bool stays_open(struct record r) { return r.flags & CHECK_LATER || r.kind == CHECK_PUT || (r.kind == CHECK_UPDATE && !(r.flags & CHECK_FETCHES)); }

/* Comes with each record. */
PATCH_STEP void follow_order(struct gathering *g, struct record r) {
    if (r.kind < CHECK_READ || (r.context && r.context != CHECK_ALL_CONTEXTS)) return;
    if (r.kind <= CHECK_ATOMIC_LOAD && stays_open(r) && !(r.flags & CHECK_SILENT)) g->is_unfenced = g->is_unquieted = true;
    else if (r.kind == CHECK_QUIET) g->is_unfenced = g->is_unquieted = false;
    else if (r.kind == CHECK_FENCE) g->is_unfenced = false;
}

/* Reports whether an access races with an earlier one of its site. */
PATCH_STEP bool must_be_new(int kind, int flags) { return kind == CHECK_PUT || (kind == CHECK_WRITE && flags & CHECK_LATER); }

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
