/* The part of a thread's log that has what it has gathered, apart from its patches. Gather.h and scatter.h work on it. */
#ifndef FARSIDE_GATHERING_H
#define FARSIDE_GATHERING_H

#include "check/patch.h"
#include "check/sheets.h"

/* Where a thread makes a call or an access. */
struct site {
    uintptr_t path[PATH_LENGTH]; /* return addresses, innermost first */
    const char *call;            /* or NULL */
    uint64_t hash;
};

enum { SCATTERS = 64, SCATTER_LENGTH = 1 << 12 };

struct scatter {
    uintptr_t accessor;
    /* It takes so many bytes at a time, at the addresses from start to start + span. That is zero while it takes none. */
    uintptr_t start, span, to_ref;
    uint32_t size, count;
    uint8_t kind, thin_patches; /* those that it has begun, and left with a single access */
    const struct patch *latest;
    struct site site;
};

struct scatters {
    uint64_t used; /* a bit for each */
    struct scatter all[SCATTERS];
    uint64_t refs[SCATTERS][SCATTER_LENGTH];
};

/* What a patch's records need. */
struct patch_origin {
    struct record manner; /* its address is the region's, and its size that of the first access */
    struct site site;
    uint32_t era; /* in which it was last used */
    uint8_t jumps; /* how often its range has started anew since */
    uint8_t shift;
    uint16_t place; /* of its patch */
    /* The ranges that it has left, in the region. They wait here, as most end up in a sheet. */
    unsigned left_count;
    struct left_range {
        uint32_t start, end;
    } left[CHECK_JUMPS_BEFORE_SHEET + 1];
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
        uint8_t streak; /* of eras in which it came to stream */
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

#endif
