#include "check/gather.h"

#include <string.h>

#include "check/scatter.h"
#include "check/whereabouts.h"
#include "memory/segments.h"

static bool observes(struct record r) { return r.kind == CHECK_POLL || r.kind == CHECK_VOLATILE_LOAD || r.flags & CHECK_FETCHES; }
static bool is_remote_end(struct record r) { return r.kind >= CHECK_READ && !(r.flags & CHECK_LOCAL); }
static size_t sheet_words(unsigned shift) { return CHECK_REGION_SIZE / 64 >> shift; }

/* Fills in the first part of some bytes that has one place for the checker, and reports whether that part matters. */
static bool place_part(struct record *r, uintptr_t start, uintptr_t end) {
    struct whereabouts w = whereabouts_of(start);
    size_t room = w.room ? w.room : private_room(start);
    r->size = room < end - start ? room : end - start;
    r->address = w.room ? w.ref : start;
    if (!w.room) r->flags |= CHECK_PRIVATE;
    if (r->kind < CHECK_READ) r->target = (uint16_t)w.owner;
    else if (w.owner != job.info.rank) return false;
    return w.room || (!is_remote_end(*r) && watch_at(start) == WATCH_ALL);
}

/* R runs through the parts that matter of the bytes from start to end, and at is where the program has each. */
#define EACH_PART(r, manner, at, start, end)                                                      \
    for (uintptr_t at = start, part_size = 0; at < end; at += part_size)                          \
        for (struct record r = manner, *once = &r; once; part_size = r.size, once = NULL)         \
            if (place_part(&r, at, end))

void note_reach(struct log *log, uint32_t site, uintptr_t first, ptrdiff_t to_last, size_t block_size) {
    struct whereabouts w = whereabouts_of(first);
    if (w.room && block_size <= UINT32_MAX)
        note(log, (struct record){.kind = CHECK_REACH, .flags = CHECK_GATHERED, .site = site, .address = w.ref, .size = (uint64_t)to_last, .ticket = (uint32_t)block_size});
}

/* Of a patch's calls, the one that ends last is the likeliest to have left its global. */
static void note_last_call(struct log *log, const struct patch_origin *o, uintptr_t end) {
    if (o->manner.kind >= CHECK_READ && is_in_image(end - 1)) note_reach(log, number_of(log, &o->site), end - o->manner.size, 0, o->manner.size);
}

static void note_range(struct log *log, struct record manner, const struct site *site, uintptr_t start, uintptr_t end) {
    EACH_PART(r, manner, at, start, end) r.site = number_of(log, site), note(log, r);
}

/* The program's neighbouring accesses count as one, but each call counts by itself. */
static struct record gathered(const struct patch_origin *o, bool is_sheet) {
    struct record r = o->manner;
    r.flags |= CHECK_GATHERED;
    r.ticket = is_sheet || r.kind >= CHECK_READ ? (uint32_t)r.size : 0;
    return r;
}

static void leave_range(struct patch_origin *o, const struct patch *p) {
    o->left[o->left_count++] = (struct left_range){(uint32_t)(p->start - o->manner.address), (uint32_t)(p->end - o->manner.address)};
}

static void note_ranges(struct log *log, const struct patch_origin *o) {
    for (const struct left_range *r = o->left; r < o->left + o->left_count; r++) {
        note_range(log, gathered(o, false), &o->site, o->manner.address + r->start, o->manner.address + r->end);
        note_last_call(log, o, o->manner.address + r->end);
    }
}

static void note_sheet(struct log *log, const struct patch_origin *o, uint64_t *sheet) {
    size_t first = 0, end = sheet_words(o->shift), word_bytes = (size_t)64 << o->shift;
    while (first < end && !sheet[first]) first++;
    while (first < end && !sheet[end - 1]) end--;
    uintptr_t region = o->manner.address;
    EACH_PART(r, gathered(o, true), at, region + first * word_bytes, region + end * word_bytes) {
        size_t from = (at - region) / word_bytes, count = (at + r.size - 1 - region) / word_bytes + 1 - from;
        r.site = number_of(log, &o->site);
        note(log, (struct record){.kind = CHECK_SHEET, .flags = CHECK_GATHERED, .address = r.address - at % word_bytes, .size = count, .signal = o->shift});
        note_words(log, sheet + from, count);
        note(log, r);
    }
    if (first < end) note_last_call(log, o, region + end * word_bytes - ((size_t)__builtin_clzll(sheet[end - 1]) << o->shift));
    memset(sheet + first, 0, (end - first) * sizeof *sheet);
}

void close_patches(struct log *log) {
    struct gathering *g = &log->gathering;
    for (unsigned i = 0; i < g->used_count; i++) {
        struct patch_origin *o = &g->origins[g->used[i]];
        struct patch *place = &log->hooked.patches[o->place], p = *place;
        if (i < g->completed_count && o->manner.context == 0 && stays_open(o->manner)) o->manner.flags |= CHECK_SILENT;
        *place = (struct patch){.key = p.key};
        if (p.sheet) note_sheet(log, o, p.sheet);
        else leave_range(o, &p), note_ranges(log, o);
    }
    close_scatters(log);
    return_sheets(&g->sheets);
    if (g->has_open) memset(g->open_regions, 0, sizeof g->open_regions);
    g->used_count = g->completed_count = 0, g->streams = g->has_open = false;
}

void end_era(struct log *log) { close_patches(log), log->gathering.era++; }

static void start_anew(struct log *log) { close_patches(log), end_segment(log); }

/* Returns the origin of the patch that has a key, which it may add. */
static struct patch_origin *origin_for(struct log *log, uintptr_t key, const struct access_made *a) {
    struct hooked_thread *t = &log->hooked;
    struct gathering *g = &log->gathering;
    struct patch *p = find_patch(t, key);
    if (p->key) return &g->origins[g->origin_at[p - t->patches]];
    if (g->patch_count == PATCHES) {
        start_anew(log);
        while (g->patch_count > 0) t->patches[g->origins[--g->patch_count].place].key = 0;
        p = find_patch(t, key);
    }
    struct patch_origin *o = &g->origins[g->patch_count];
    find_site(log, a->code, a->call, &o->site);
    o->era = g->era - 1, o->place = (uint16_t)(p - t->patches);
    p->key = key, g->origin_at[o->place] = (uint16_t)g->patch_count++;
    return o;
}

/* Tells the checker where a patch writes before it does, as another thread may see that before the patch is closed. That thread may then act on
 * what this one has observed, so the checker needs to know where that is too. */
static void announce(struct log *log, struct record manner, bool publishes) {
    int flags = (publishes ? stays_open(manner) ? CHECK_LATER : 0 : CHECK_SILENT) | (observes(manner) ? CHECK_FETCHES : 0);
    if (!publishes && !observes(manner)) return;
    EACH_PART(r, manner, at, manner.address, manner.address + CHECK_REGION_SIZE) {
        r.kind = CHECK_STREAMS, r.flags = (r.flags & CHECK_PRIVATE) | flags;
        r.type = manner.kind == CHECK_PUT && manner.size > 8 ? CHECK_NO_FLAGS : 0;
        note_aside(log, r);
    }
}

static size_t open_region_bit(const struct access_made *a) {
    size_t pe = is_remote_end(a->manner) ? a->manner.target : (size_t)job.info.rank;
    return (a->address / CHECK_REGION_SIZE + pe * 0x9e3779b9) % OPEN_REGION_BITS;
}

static void use_patch(struct log *log, struct patch_origin *o, const struct access_made *a, unsigned shift) {
    struct gathering *g = &log->gathering;
    size_t bit = open_region_bit(a);
    if (o->era != g->era) {
        /* Gathered accesses lose their order. A new site surely comes after the open ones, and may race with them. */
        if (g->has_open && g->open_regions[bit / 64] >> bit % 64 & 1 && !stays_open(a->manner)) start_anew(log);
        o->era = g->era, o->jumps = 0;
    }
    o->manner = a->manner, o->shift = (uint8_t)shift, o->left_count = 0;
    o->manner.address = a->address & -(uintptr_t)CHECK_REGION_SIZE, o->manner.size = a->size;
    g->used[g->used_count++] = (uint16_t)(o - g->origins);
    if (stays_open(a->manner)) g->has_open = true, g->open_regions[bit / 64] |= (uint64_t)1 << bit % 64;
    if (a->publishes && !g->streams) {
        g->streams = true;
        for (unsigned earlier = 0; earlier < g->used_count - 1; earlier++) announce(log, g->origins[g->used[earlier]].manner, false);
    }
    if (g->streams) announce(log, o->manner, a->publishes);
    if (a->manner.kind <= CHECK_STORE && !a->publishes && !g->has_open) count_patch(log, &log->hooked.patches[o->place], a->accessor, a->code, a->address, a->size, a->manner.kind);
}

static void begin_era(struct recorded *r, uint32_t era) {
    if (r->in_era < CHECK_ACCESSES_BEFORE_STREAM) r->streak = 0;
    else if (r->streak == 2 * CHECK_STREAK) r->streak = CHECK_STREAK + 1;
    else r->streak++;
    r->era = era, r->in_era = r->streak > CHECK_STREAK + 1 ? CHECK_ACCESSES_BEFORE_STREAM - CHECK_ACCESSES_IN_STREAK : 0;
}

static struct recorded *recorded_by(struct gathering *g, uintptr_t code, const char *call, int kind) {
    struct recorded *r = &g->recorded[((code + (uintptr_t)call + (uintptr_t)kind) * 0x9e3779b97f4a7c15 >> 40) % ACCESSOR_COUNTS];
    if (r->era != g->era) begin_era(r, g->era);
    return r;
}

/* Counts up to a limit, and reports whether that had been reached. */
static bool is_past(uint8_t *count, int limit) { return *count == limit || (++*count, false); }

/* With no record, it counts as completing what has been gathered. That only adds order. */
bool gather_order(struct log *log, int kind, uintptr_t code) {
    struct gathering *g = &log->gathering;
    if (is_needless(log, kind)) return true;
    if (!gathers_order(log) || !is_past(&recorded_by(g, code, NULL, kind)->in_era, CHECK_ACCESSES_BEFORE_STREAM) || follows_record(g, kind)) return false;
    return g->completed_count = g->used_count, true;
}

static bool extend_range(struct patch *p, uintptr_t start, uintptr_t end) {
    if (start > p->end || end < p->start) return false;
    p->start = start < p->start ? start : p->start, p->end = end > p->end ? end : p->end;
    return true;
}

bool gather(struct log *log, const struct access_made *a) {
    struct gathering *g = &log->gathering;
    struct record m = a->manner;
    bool is_call = m.kind >= CHECK_READ, needs_order = a->publishes || stays_open(m) || m.flags & CHECK_FETCHES;
    if (is_call && !gathers_calls(log)) return false;
    struct recorded *recorded = is_call || needs_order ? recorded_by(g, a->code, a->call, m.kind) : NULL;
    if (needs_order ? !is_past(&recorded->in_era, CHECK_ACCESSES_BEFORE_STREAM) : is_call && !is_past(&recorded->ever, CHECK_CALLS_BEFORE_GATHERING)) return false;
    if (log->in_segment >= CHECK_LONGEST_SEGMENT) start_anew(log);
    if (!is_in_one_region(a->address, a->size)) {
        if (needs_order || observes(m)) return false;
        struct site site;
        find_site(log, a->code, a->call, &site);
        if (is_call && is_in_image(a->address)) note_reach(log, number_of(log, &site), a->address, 0, a->size);
        m.flags |= CHECK_GATHERED;
        return note_range(log, m, &site, a->address, a->address + a->size), true;
    }
    unsigned shift = shift_for(a->address, a->size);
    uintptr_t key = key_of(a->accessor, a->address, shift), start = a->address, end = start + a->size;
    struct patch_origin *o = origin_for(log, key, a);
    struct patch *p = &log->hooked.patches[o->place];
    bool is_used = p->sheet || p->end;
    if (!is_used) use_patch(log, o, a, shift);
    if (!p->sheet && (needs_order || o->jumps == CHECK_JUMPS_BEFORE_SHEET)) {
        uint64_t *sheet = take_sheet(&g->sheets, sheet_words(shift));
        if (!sheet) return false;
        if (is_used) leave_range(o, p);
        for (const struct left_range *r = o->left; r < o->left + o->left_count; r++) mark(sheet, r->start >> shift, (r->end - r->start) >> shift, false);
        p->sheet = sheet, p->allows_repeats = false;
    }
    if (p->sheet) {
        p->allows_repeats = !must_be_new(m.kind, m.flags) || recorded->repeats == CHECK_JUDGED_REPEATS;
        if (mark(p->sheet, start % CHECK_REGION_SIZE >> shift, a->size >> shift, !p->allows_repeats)) return true;
        return recorded->repeats++, recorded->in_era = 0, false;
    }
    o->jumps += is_used;
    if (is_used && extend_range(p, start, end)) return true;
    if (is_used) leave_range(o, p);
    p->start = start, p->end = end;
    return true;
}

void note_at_once(struct log *log, const struct access_made *a) {
    struct site site;
    close_patches(log);
    find_site(log, a->code, a->call, &site);
    note_range(log, a->manner, &site, a->address, a->address + a->size);
    end_segment(log);
}
