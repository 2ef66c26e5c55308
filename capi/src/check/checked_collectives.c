#include "check/checked_collectives.h"

#include "check/call.h"
#include "check/checked.h"
#include "memory/heap.h"

int checked_barrier(call_t call, const struct group *group, int kind) {
    RECORDING(log) {
        if (kind == KIND_BARRIER) note_order(log, CHECK_QUIET, SHMEM_CTX_DEFAULT, 0);
        note_arrival(log, group->name, 0, 0);
    }
    barrier(call, group, kind);
    return note_leaving(group->name), 0;
}

/* A collective uses its buffers after it has arrived, and before it has heard of the others. */
static void note_start(const struct group *group, int flags, struct blocks dest, struct blocks source) {
    RECORDING(log) {
        struct record own = towards(log, CHECK_READ, SHMEM_CTX_DEFAULT, job.info.rank);
        note_arrival(log, group->name, source.size, flags);
        note_buffer(log, own, CHECK_READ, source);
        note_buffer(log, own, CHECK_WRITE, dest);
    }
}

int checked_broadcast(call_t call, const struct group *group, void *dest, const void *source, size_t count, int root, enum root_dest root_dest) {
    size_t bytes = bytes_of(call, count);
    bool is_root = group->me == root, fills = !is_root || (root_dest == FILL_ROOT && dest != source);
    note_start(group, is_root ? 0 : CHECK_SILENT, whole(dest, fills ? bytes : 0), whole(source, is_root ? bytes : 0));
    broadcast(call, group, dest, source, count, root, root_dest);
    return note_leaving(group->name), 0;
}

int checked_collect(call_t call, const struct group *group, void *dest, const void *source, size_t count) {
    note_start(group, 0, whole(NULL, 0), whole(source, bytes_of(call, count)));
    collect(call, group, dest, source, count);
    RECORDING(log) {
        struct whereabouts p = whereabouts_of((uintptr_t)dest);
        if (p.room) note(log, (struct record){.kind = CHECK_COLLECTED, .site = log->site, .address = p.ref, .size = group->name, .flags = CHECK_LOCAL});
    }
    return note_leaving(group->name), 0;
}

int checked_fixed_collect(call_t call, const struct group *group, void *dest, const void *source, size_t count) {
    size_t bytes = bytes_of(call, count);
    note_start(group, 0, (struct blocks){dest, bytes, bytes, group->size}, whole(source, bytes));
    fixed_collect(call, group, dest, source, count);
    return note_leaving(group->name), 0;
}

int checked_all_to_all_strided(call_t call, const struct group *group, void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t count) {
    size_t elements = count * group->size;
    note_start(group, 0, (struct blocks){dest, call->size, dst * call->size, elements}, (struct blocks){source, call->size, sst * call->size, elements});
    all_to_all_strided(call, group, dest, source, dst, sst, count);
    return note_leaving(group->name), 0;
}

int checked_all_to_all(call_t call, const struct group *group, void *dest, const void *source, size_t count) {
    return checked_all_to_all_strided(call, group, dest, source, 1, 1, count);
}

int checked_reduce(call_t call, const struct group *group, int kind, int op, void *dest, const void *source, size_t count) {
    note_start(group, 0, whole(dest, bytes_of(call, count)), whole(source, bytes_of(call, count)));
    reduce(call, group, kind, op, dest, source, count);
    return note_leaving(group->name), 0;
}

static uint64_t arrive_in(call_t call, shmem_team_t team) {
    uint64_t name = group_of(call, team)->name;
    RECORDING(log) note_arrival(log, name, 0, 0);
    return name;
}

int checked_split_strided(call_t call, shmem_team_t parent, int start, int stride, int size, const shmem_team_config_t *config, long mask,
                          shmem_team_t *child) {
    uint64_t name = parent == SHMEM_TEAM_INVALID ? 0 : arrive_in(call, parent);
    int result = split_strided(call, parent, start, stride, size, config, mask, child);
    if (parent != SHMEM_TEAM_INVALID) note_leaving(name);
    return result;
}

int checked_split_2d(call_t call, shmem_team_t parent, int length, const shmem_team_config_t *row_config, long row_mask, shmem_team_t *row,
                     const shmem_team_config_t *column_config, long column_mask, shmem_team_t *column) {
    uint64_t name = parent == SHMEM_TEAM_INVALID ? 0 : arrive_in(call, parent);
    int result = split_2d(call, parent, length, row_config, row_mask, row, column_config, column_mask, column);
    if (parent != SHMEM_TEAM_INVALID) note_leaving(name);
    return result;
}

void checked_team_destroy(call_t call, shmem_team_t handle) {
    if (handle == SHMEM_TEAM_INVALID) return team_destroy(call, handle);
    const struct object *team = team_of(call, handle);
    RECORDING(log) for (const struct object *c = team->next; c != team; c = c->next) note_order(log, CHECK_QUIET, (shmem_ctx_t)c->handle, 0);
    uint64_t name = arrive_in(call, handle);
    team_destroy(call, handle);
    note_leaving(name);
}

static uint64_t name_of_world(void) { return object_of(SHMEM_TEAM_WORLD, TEAM)->group.name; }

static void quiet_and_arrive(uint16_t context_number) {
    RECORDING(log) note(log, (struct record){.kind = CHECK_QUIET, .context = context_number}), note_arrival(log, name_of_world(), 0, 0);
}

static void enter_barrier(void) { quiet_and_arrive(0); }
void enter_last_barrier(void) { quiet_and_arrive(CHECK_ALL_CONTEXTS); }

void leave_barrier(void) {
    RECORDING(log) note(log, (struct record){.kind = CHECK_LEAVE, .address = name_of_world()});
}

/* Returns the record of the block at an address. Its kind is zero if there is none. */
static struct record block_record(int kind, const void *address) {
    const struct shmemx_window *w = job.phase == RUNNING ? find_block((uintptr_t)address) : NULL;
    return w ? (struct record){.kind = kind, .address = w->start + w->to_ref, .size = w->end - w->start, .flags = CHECK_LOCAL} : (struct record){0};
}

static void *leave_allocation(struct record freed, void *address) {
    struct record made = block_record(CHECK_ALLOC, address);
    leave_barrier();
    RECORDING(log) {
        if (freed.site = log->site, freed.kind) note(log, freed);
        if (made.site = log->site, made.kind) note(log, made), watch_copies((uintptr_t)address, made.size);
    }
    return address;
}

void *checked_allocate(call_t call, size_t count, size_t size, size_t alignment, bool zero) {
    if (count == 0 || size == 0) return allocate(call, count, size, alignment, zero);
    enter_barrier();
    return leave_allocation((struct record){0}, allocate(call, count, size, alignment, zero));
}

void *checked_allocate_aligned(call_t call, size_t alignment, size_t size) {
    if (size == 0) return allocate_aligned(call, alignment, size);
    enter_barrier();
    return leave_allocation((struct record){0}, allocate_aligned(call, alignment, size));
}

void *checked_reallocate(call_t call, void *address, size_t size) {
    if (!address && size == 0) return reallocate(call, address, size);
    struct record old = block_record(CHECK_FREE, address);
    enter_barrier();
    void *moved = reallocate(call, address, size);
    return leave_allocation(moved || size == 0 ? old : (struct record){0}, moved);
}

void checked_release(call_t call, void *address) { checked_reallocate(call, address, 0); }
