#include "calls/collective.h"

#include <stdlib.h>

#include "base/words.h"
#include "calls/strided.h"
#include "gateway/entry.h"

static size_t times_members(call_t call, const struct group *group, size_t n) {
    size_t total;
    if (__builtin_mul_overflow(n, group->size, &total)) fail(call, "%zu for each of %d PEs overflows", n, group->size);
    return total;
}

int broadcast(call_t call, const struct group *group, void *dest, const void *source, size_t count, int root, enum root_dest root_dest) {
    size_t bytes = bytes_of(call, count);
    bool is_root = group->me == root;
    source = is_root ? own_copy(call, "source", source, bytes, READ) : NULL;
    dest = is_root && root_dest == SKIP_ROOT ? NULL : own_copy(call, "dest", dest, bytes, WRITE);
    if (!group->nodes || bytes > PAYLOAD_SIZE || root < 0 || root >= group->size) {
        CORE(broadcast(call, group->id, dest, source, bytes, root));
        return 0;
    }
    run_round(call, group, (struct signature){what_of(call, KIND_BROADCAST, 0), bytes, (uint64_t)root}, source, is_root ? bytes : 0);
    if (dest) memcpy(dest, payload_of(group, root), bytes);
    end_round(group);
    return 0;
}

int collect(call_t call, const struct group *group, void *dest, const void *source, size_t count) {
    size_t bytes = bytes_of(call, count);
    source = own_copy(call, "source", source, bytes, READ);
    /* How much dest must hold is known only once the members have met. */
    struct location location = bytes > 0 ? search(call, "dest", dest, bytes, job.info.rank, WRITE) : try_locate(dest, job.info.rank, WRITE);
    CORE(collect(call, group->id, location.at, location.room, source, bytes));
    return 0;
}

int fixed_collect(call_t call, const struct group *group, void *dest, const void *source, size_t count) {
    size_t bytes = bytes_of(call, count);
    source = own_copy(call, "source", source, bytes, READ);
    dest = own_copy(call, "dest", dest, times_members(call, group, bytes), WRITE);
    CORE(fixed_collect(call, group->id, dest, source, bytes));
    return 0;
}

int all_to_all(call_t call, const struct group *group, void *dest, const void *source, size_t count) {
    size_t bytes = times_members(call, group, bytes_of(call, count));
    source = own_copy(call, "source", source, bytes, READ);
    dest = own_copy(call, "dest", dest, bytes, WRITE);
    CORE(all_to_all(call, group->id, dest, source, bytes));
    return 0;
}

int all_to_all_strided(call_t call, const struct group *group, void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t count) {
    if (count == 0 || (dst == 1 && sst == 1)) return all_to_all(call, group, dest, source, count);
    struct strides packing = {1, sst, 1, times_members(call, group, count)}, unpacking = {dst, 1, 1, packing.count};
    own_copy(call, "source", source, strided_reach(call, "sst", sst, packing), READ);
    own_copy(call, "dest", dest, strided_reach(call, "dst", dst, unpacking), WRITE);
    size_t bytes = bytes_of(call, packing.count);
    char *sent = calloc(2, bytes);
    if (!sent) fail(call, "no memory to pack %zu bytes", bytes);
    copy_strided(sent, source, packing, call->size);
    CORE(all_to_all(call, group->id, sent + bytes, sent, bytes));
    copy_strided(dest, sent + bytes, unpacking, call->size);
    free(sent);
    return 0;
}
