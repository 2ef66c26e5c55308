#include "check/whereabouts.h"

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

size_t private_room(uintptr_t address) {
    size_t room = SIZE_MAX;
    for (const struct segment *s = variables; s < variables + variable_count; s++)
        if (s->start > address && s->start - address < room) room = s->start - address;
    return room;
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
