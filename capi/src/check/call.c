#include "check/call.h"

#include "base/words.h"
#include "teams/context.h"

struct log *begin_segment(void) {
    struct log *log = open_log(true);
    if (log) {
        end_era(log);
        log->site = site_here(log, call_code, call_text);
    }
    return log;
}

struct record towards(const struct log *log, int kind, shmem_ctx_t context, int pe) {
    int target = pe_through(context, pe);
    if ((unsigned)target >= (unsigned)job.info.size) return (struct record){0};
    unsigned number = context == SHMEM_CTX_DEFAULT ? 0 : 1 + (uintptr_t)context % HANDLE_ENTRIES % (CHECK_CONTEXTS - 1);
    return (struct record){.kind = kind, .site = log->site, .context = number, .target = target};
}

int atomic_type(int type, shmem_ctx_t context) {
    const struct object *object = object_of(context, CONTEXT);
    return type | (object && object->team->is_of_shared ? CHECK_SHARED_DOMAIN : 0);
}

/* Returns how far the lowest block lies before the first. */
static size_t descent(struct blocks b) { return b.step < 0 ? (b.count - 1) * magnitude(b.step) : 0; }

/* The room counts from the lowest block. */
static bool fits(struct blocks b, size_t room) {
    size_t reach, step = magnitude(b.step);
    bool is_pattern = b.size > 0 && b.count > 0 && (step >= b.size || step == 0 || b.count == 1);
    return is_pattern && !__builtin_mul_overflow(b.count - 1, step, &reach) && reach < room && b.size <= room - reach;
}

bool fits_on_own_pe(struct blocks b, size_t room_if_private) {
    struct whereabouts p = whereabouts_of((uintptr_t)b.start - descent(b));
    return b.start && p.owner == job.info.rank && fits(b, p.room ? p.room : room_if_private);
}

static void note_blocks(struct log *log, struct record r, struct blocks b) {
    if ((size_t)b.step == b.size) b.size *= b.count;
    else if (b.count > 1) note(log, (struct record){.kind = CHECK_STRIDES, .address = b.step, .size = b.count});
    r.size = b.size;
    note(log, r);
}

void note_remote(struct log *log, struct record r, struct blocks b) {
    struct whereabouts p = whereabouts_of((uintptr_t)b.start - descent(b));
    r.address = p.ref + descent(b);
    if (r.kind && fits_on_own_pe(b, 0)) note_blocks(log, r, b);
}

void note_buffer(struct log *log, struct record r, int kind, struct blocks b) {
    uintptr_t start = (uintptr_t)b.start;
    struct whereabouts p = whereabouts_of(start - descent(b));
    if (!r.kind || !fits_on_own_pe(b, LARGEST_PRIVATE)) return;
    if (!p.room && r.flags & CHECK_LATER) watch_range(start, b.size, WATCH_ALL);
    r.kind = kind, r.type = 0, r.address = p.room ? p.ref + descent(b) : start;
    r.flags = (r.flags & CHECK_LATER) | CHECK_LOCAL | (p.room ? 0 : CHECK_PRIVATE);
    if (p.room || watch_at(start) == WATCH_ALL) note_blocks(log, r, b);
}

void note_order(struct log *log, int kind, shmem_ctx_t context, int pe) {
    struct record r = towards(log, kind, context, pe);
    if (r.kind) note(log, r);
}

void note_arrival(struct log *log, uint64_t team, size_t bytes, int flags) {
    note(log, (struct record){.kind = CHECK_ARRIVE, .address = team, .size = bytes, .flags = flags});
}

void note_leaving(uint64_t team) {
    RECORDING(log) note(log, (struct record){.kind = CHECK_LEAVE, .address = team});
}
