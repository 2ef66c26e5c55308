#include "check/accesses.h"

#include "memory/heap.h"
#include "memory/locate.h"
#include "memory/segments.h"

uint8_t farside_check_watches[WATCHES];

static int rank_of_local(int local_rank) {
    if ((unsigned)local_rank < job.info.near_in_a_row) return (int)job.info.first_near + local_rank;
    int rank = 0;
    while (job.info.local_ranks[rank] != local_rank) rank++;
    return rank;
}

struct whereabouts whereabouts_of(uintptr_t address) {
    const struct shmemx_window *global = find_global(address);
    if (global) return (struct whereabouts){address + global->to_ref, global->end - address, job.info.rank};
    struct heap_byte b = find_in_any_copy(address);
    return (struct whereabouts){b.ref, b.room, b.room ? rank_of_local(b.local_rank) : job.info.rank};
}

void watch_range(uintptr_t start, size_t size, enum watch watch) {
    for (uintptr_t i = start >> WATCH_SHIFT, n = 0; i <= (start + size - 1) >> WATCH_SHIFT && n < WATCHES; i++, n++)
        if (farside_check_watches[i % WATCHES] < watch) farside_check_watches[i % WATCHES] = watch;
}

void watch_copies(uintptr_t start, size_t size) {
    watch_range(start, size, WATCH_SYMMETRIC);
    for (int pe = 0; pe < job.info.size; pe++)
        if (local_rank_of(pe) >= 0) watch_range((uintptr_t)try_locate((void *)start, pe, WRITE).at, size, WATCH_SYMMETRIC);
}

static void note_access(struct log *log, uintptr_t start, size_t size, int kind, const uintptr_t path[PATH_LENGTH]) {
    for (size_t part; size > 0; start += part, size -= part) {
        struct whereabouts p = whereabouts_of(start);
        part = p.room && p.room < size ? p.room : size;
        if (!p.room && watch_at(start) != WATCH_ALL) return;
        uint32_t site = site_at(log, path, NULL);
        note(log, (struct record){.kind = kind, .address = p.room ? p.ref : start, .size = part, .site = site, .target = p.owner,
                                  .flags = p.room ? 0 : CHECK_PRIVATE});
    }
}

void flush_slots(struct log *log) {
    for (unsigned i = 0; i < log->used_count; i++) {
        struct access_slot *slot = &log->hooked.slots[log->used[i]];
        slot->key = 0;
        note_access(log, slot->start, slot->end - slot->start, slot->kind, slot->path);
    }
    log->used_count = 0;
}

void gather(struct log *log, uintptr_t address, size_t size, int kind, uintptr_t code) {
    uintptr_t key = slot_key(&log->hooked, code, kind);
    struct access_slot *slot = &log->hooked.slots[slot_of(key)];
    if (slot->key == key && address <= slot->end && address + size >= slot->start) {
        if (address < slot->start) slot->start = address;
        if (address + size > slot->end) slot->end = address + size;
        return;
    }
    if (log->in_segment >= CHECK_LONGEST_SEGMENT) flush_slots(log), end_segment(log);
    if (slot->key) note_access(log, slot->start, slot->end - slot->start, slot->kind, slot->path);
    else log->used[log->used_count++] = (uint8_t)slot_of(key);
    slot->key = key, slot->start = address, slot->end = address + size, slot->kind = (uint8_t)kind;
    find_path(log, code, slot->path);
}

static void publish(struct log *log, uintptr_t address, size_t size, int kind, uintptr_t code) {
    uintptr_t path[PATH_LENGTH];
    flush_slots(log);
    find_path(log, code, path);
    note(log, (struct record){.kind = CHECK_TICK}); /* so that it counts as later than the rest */
    note_access(log, address, size, kind, path);
    end_segment(log);
}

void farside_check_access(uintptr_t address, size_t size, int kind, uintptr_t code) {
    struct log *log = open_log(false);
    if (!log) return;
    /* A word that is stored on another PE may be a flag, and must be known before that PE sees it. Those after it in a row merge as usual. */
    if (kind == CHECK_STORE && size <= sizeof(uint64_t) && whereabouts_of(address).owner != job.info.rank) {
        publish(log, address, size, kind, code);
        address += size, size = 0;
    }
    gather(log, address, size, kind, code);
    close_log();
}

void farside_check_publish(uintptr_t address, size_t size, int kind, uintptr_t code) {
    struct log *log = open_log(false);
    if (!log) return;
    if (whereabouts_of(address).room) publish(log, address, size, kind, code);
    else if (has_threads) publish(log, address, size, CHECK_ATOMIC_STORE, code);
    else gather(log, address, size, CHECK_STORE, code);
    close_log();
}
