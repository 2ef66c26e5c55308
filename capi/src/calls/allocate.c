#include "calls/allocate.h"

#include <string.h>

#include "crossing/entry.h"
#include "memory/heap.h"
#include "teams/team.h"

/* Small blocks that were freed lately, oldest first. The core still counts them
 * as live, so a request of the same size needs no call into Go. Every PE has the same. */
enum { MAX_SPARES = 8, LARGEST_SPARE = 256 << 10, ALIGNED_SPARES = 4 << 10 };
static struct live_block spares[MAX_SPARES];
static int spare_count;

static struct block take_spare(int i) {
    struct block block = spares[i].block;
    for (spare_count--; i < spare_count; i++) spares[i] = spares[i + 1];
    return block;
}

void *allocate(call_t call, size_t count, size_t size, size_t alignment, bool zero) {
    require_running(call);
    if (count == 0 || size == 0) return NULL;
    size_t bytes = 0;
    bool is_usual = alignment <= ALIGNED_SPARES && !(alignment & (alignment - 1)) && !__builtin_mul_overflow(count, size, &bytes);
    for (int i = is_usual ? spare_count : 0; i-- > 0;) {
        if (spares[i].size != bytes || (alignment && spares[i].block.ref % alignment)) continue;
        struct block block = take_spare(i);
        void *address = index_block(call, block, bytes);
        if (zero) memset(address, 0, bytes);
        meet(call, group_of(call, SHMEM_TEAM_WORLD), (struct signature){KIND_ALLOC, bytes, alignment});
        return address;
    }
    uintptr_t oldest = spare_count == MAX_SPARES ? take_spare(0).id : 0; /* which saves the next free a call into Go */
    return index_block(call, CORE(allocate(call, count, size, alignment, zero, oldest)), count * size);
}

void *allocate_aligned(call_t call, size_t alignment, size_t size) {
    /* The core takes zero for the usual alignment. SIZE_MAX makes it refuse. */
    return allocate(call, 1, size, alignment ? alignment : SIZE_MAX, false);
}

void *reallocate(call_t call, void *address, size_t size) {
    if (!address) return allocate(call, 1, size, 0, false);
    if (size == 0) {
        release(call, address);
        return NULL;
    }
    require_running(call);
    struct block old = block_at(call, address).block, block = CORE(resize(call, old.id, size));
    if (block.id) unindex_block(old);
    return index_block(call, block, size);
}

void release(call_t call, void *address) {
    if (!address) return;
    require_running(call);
    struct live_block gone = block_at(call, address);
    meet(call, group_of(call, SHMEM_TEAM_WORLD), (struct signature){KIND_FREE, 0, gone.block.id});
    unindex_block(gone.block);
    if (gone.size > LARGEST_SPARE || !job.info.near_direct) { /* the core may poison what it frees and hands out */
        CORE(release(gone.block.id));
        return;
    }
    if (spare_count == MAX_SPARES) CORE(release(take_spare(0).id));
    spares[spare_count++] = gone;
}

void forget_spares(void) { spare_count = 0; }
