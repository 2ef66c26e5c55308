#include "calls/collective.h"

#include <stdlib.h>

#include "base/words.h"
#include "calls/strided.h"
#include "crossing/entry.h"

static size_t times_members(call_t call, const struct group *group, size_t n) {
    size_t total;
    if (__builtin_mul_overflow(n, group->size, &total)) fail(call, "%zu for each of %d PEs overflows", n, group->size);
    return total;
}

/* What fits in the payload of a round goes as in internal/core/coll/small.go. Empty data has no address. */
INLINE void move(void *dest, const void *source, size_t bytes) {
    if (bytes > 0) memmove(dest, source, bytes);
}

int broadcast(call_t call, const struct group *group, void *dest, const void *source, size_t count, int root, enum root_dest root_dest) {
    size_t bytes = bytes_of(call, count);
    bool is_root = group->me == root;
    source = is_root ? own_copy(call, "source", source, bytes, READ) : NULL;
    dest = is_root && root_dest == SKIP_ROOT ? NULL : own_copy(call, "dest", dest, bytes, WRITE);
    if (!group->carries_data || bytes > PAYLOAD_SIZE || root < 0 || root >= group->size) {
        CORE(broadcast(call, group->id, dest, source, bytes, root));
        return 0;
    }
    begin_round(call, group);
    run_round(call, group, (struct signature){what_of(call, KIND_BROADCAST, 0), bytes, (uint64_t)root}, source, is_root ? bytes : 0);
    if (dest) move(dest, is_root ? source : payload_of(group, root, bytes), bytes);
    end_round(group);
    return 0;
}

static size_t offered_by(const struct group *group, int member, size_t own) {
    return member == group->me ? own : ((const struct offer *)contribution_of(group, member)->head)->total;
}

/* Reports false, with nothing done, unless every member's data fits in its contribution, and all of it in dest. */
static bool collect_small(call_t call, const struct group *group, struct location dest, const void *source, size_t bytes) {
    if (!group->carries_data || bytes > PAYLOAD_SIZE) return false;
    move(begin_round(call, group)->body, source, bytes);
    run_round(call, group, (struct signature){.what = what_of(call, KIND_COLLECT, 0)}, &(struct offer){.total = bytes}, sizeof(struct offer));
    size_t total = 0, before = 0;
    for (int member = 0; member < group->size; member++) {
        size_t part = offered_by(group, member, bytes);
        if (member == group->me) before = total;
        if ((total += part) > dest.room || part > PAYLOAD_SIZE) return retract_round(group), false;
    }
    move(dest.at + before, source, bytes); /* first, as source may be part of dest */
    for (int member = 0; member < group->size; member++) {
        size_t part = offered_by(group, member, bytes);
        if (member != group->me) move(dest.at, contribution_of(group, member)->body, part);
        dest.at += part;
    }
    end_round(group);
    return true;
}

int collect(call_t call, const struct group *group, void *dest, const void *source, size_t count) {
    size_t bytes = bytes_of(call, count);
    source = own_copy(call, "source", source, bytes, READ);
    /* How much dest must hold is known only once the members have met. */
    struct location location = bytes > 0 ? search(call, "dest", dest, bytes, job.info.rank, WRITE) : try_locate(dest, job.info.rank, WRITE);
    if (!collect_small(call, group, location, source, bytes)) CORE(collect(call, group->id, location.at, location.room, source, bytes));
    return 0;
}

int fixed_collect(call_t call, const struct group *group, void *dest, const void *source, size_t count) {
    size_t bytes = bytes_of(call, count);
    source = own_copy(call, "source", source, bytes, READ);
    dest = own_copy(call, "dest", dest, times_members(call, group, bytes), WRITE);
    if (!group->carries_data || bytes > PAYLOAD_SIZE) {
        CORE(fixed_collect(call, group->id, dest, source, bytes));
        return 0;
    }
    begin_round(call, group);
    run_round(call, group, (struct signature){what_of(call, KIND_FIXED_COLLECT, 0), bytes, 0}, source, bytes);
    move((char *)dest + group->me * bytes, source, bytes); /* first, as source may be part of dest */
    for (int member = 0; member < group->size; member++)
        if (member != group->me) move((char *)dest + member * bytes, payload_of(group, member, bytes), bytes);
    end_round(group);
    return 0;
}

static void exchange(call_t call, const struct group *group, char *dest, const char *source, size_t part) {
    size_t before = group->me * part, after = (group->size - group->me - 1) * part;
    if (!group->carries_data || before + after > PAYLOAD_SIZE) {
        CORE(all_to_all(call, group->id, dest, source, group->size * part));
        return;
    }
    uint8_t head[HEAD_SIZE], *body = begin_round(call, group)->body, *out = before + after <= HEAD_SIZE ? head : body;
    move(out, source, before);
    move(out + before, source + before + part, after);
    run_round(call, group, (struct signature){what_of(call, KIND_ALL_TO_ALL, 0), part, 0}, head, out == head ? before + after : 0);
    move(dest + before, source + before, part); /* first, as source may be part of dest */
    for (int member = 0; member < group->size; member++)
        if (member != group->me) move(dest + member * part, payload_of(group, member, before + after) + (member < group->me ? before - part : before), part);
    end_round(group);
}

int all_to_all(call_t call, const struct group *group, void *dest, const void *source, size_t count) {
    size_t bytes = times_members(call, group, bytes_of(call, count));
    source = own_copy(call, "source", source, bytes, READ);
    dest = own_copy(call, "dest", dest, bytes, WRITE);
    exchange(call, group, dest, source, bytes_of(call, count));
    return 0;
}

int all_to_all_strided(call_t call, const struct group *group, void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t count) {
    if (count == 0 || (dst == 1 && sst == 1)) return all_to_all(call, group, dest, source, count);
    struct strides packing = {1, sst, 1, times_members(call, group, count)}, unpacking = {dst, 1, 1, packing.count};
    locate_around(call, "source", source, strided_extent(call, packing, READ), job.info.rank, READ);
    locate_around(call, "dest", dest, strided_extent(call, unpacking, WRITE), job.info.rank, WRITE);
    size_t bytes = bytes_of(call, packing.count);
    char *sent = calloc(2, bytes);
    if (!sent) fail(call, "no memory to pack %zu bytes", bytes);
    copy_strided(sent, source, packing, call->size);
    exchange(call, group, sent + bytes, sent, bytes_of(call, count));
    copy_strided(dest, sent + bytes, unpacking, call->size);
    free(sent);
    return 0;
}
