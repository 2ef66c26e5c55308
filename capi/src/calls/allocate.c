/* Where the heap has room at hand, these calls run the core's allocator without entering Go. They make the same
 * rounds as internal/core/block.go, so each PE may take either way. */
#include "calls/allocate.h"

#include <string.h>

#include "crossing/entry.h"
#include "memory/allocator.h"
#include "memory/heap.h"
#include "teams/team.h"

/* No arena has more, and twice as many do not overflow. */
#define LARGEST_BLOCK ((size_t)1 << REF_OFFSET_BITS)

static struct heap_extent *extent_of(struct block block) { return (struct heap_extent *)block.id; }
static struct block block_of(struct heap_extent *e) { return (struct block){(uintptr_t)e, heap_ref(e)}; }

static void *own_copy(const struct heap_arena *arena, int64_t offset) { return arena->all + job.info.local_rank * arena->stride + offset; }

/* Once the job has ended, exit handlers meet nobody, and a stopped thread may be in the allocator. */
static bool may_run(const struct heap_allocator *a) { return a->is_lent && !job.ended; }

static void meet_world(call_t call, struct signature s) { meet(call, group_of(call, SHMEM_TEAM_WORLD), s); }

static void watch_warmth(struct heap_allocator *a) {
    if (UNLIKELY(heap_is_too_warm(a))) CORE(watch_warmth());
}

static bool is_usual(size_t bytes, size_t alignment, bool zero) {
    return bytes < (zero ? HEAP_SPARSE_FROM : LARGEST_BLOCK) && alignment < LARGEST_BLOCK && !(alignment & (alignment - 1));
}

void *allocate(call_t call, size_t count, size_t size, size_t alignment, bool zero) {
    require_running(call);
    if (count == 0 || size == 0) return NULL;
    struct heap_allocator *a = job.info.allocator;
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) && may_run(a) && is_usual(bytes, alignment, zero)) {
        struct heap_spot spot = heap_find(a, (int64_t)bytes, heap_max((int64_t)alignment, HEAP_GRAIN));
        if (spot.within && heap_claim_warm(a, spot)) {
            struct heap_arena *arena = spot.within->arena;
            if (zero) memset(own_copy(arena, spot.offset), 0, (size_t)heap_used_of(arena, spot.offset, spot.offset + spot.bytes));
            meet_world(call, (struct signature){KIND_ALLOC, bytes, alignment});
            return index_block(call, block_of(heap_take(a, spot)), bytes);
        }
    }
    return index_block(call, CORE(allocate(call, count, size, alignment, zero)), bytes);
}

void *allocate_aligned(call_t call, size_t alignment, size_t size) {
    /* The core takes zero for the usual alignment. SIZE_MAX makes it refuse. */
    return allocate(call, 1, size, alignment ? alignment : SIZE_MAX, false);
}

/* Returns the block's extent, which may be another, or NULL if the core must do it. */
static struct heap_extent *resize(call_t call, struct heap_extent *e, size_t bytes) {
    struct heap_allocator *a = job.info.allocator;
    if (!may_run(a) || bytes >= LARGEST_BLOCK) return NULL;
    struct heap_spot spot = heap_find_in_place(e, (int64_t)bytes);
    bool moves = !spot.within;
    if (moves && e->bytes < HEAP_SPARSE_FROM) spot = heap_find_to_move(a, (int64_t)bytes, HEAP_GRAIN);
    if (!spot.within || !heap_claim_warm(a, spot)) return NULL;
    struct signature s = {KIND_RESIZE, bytes, (uint64_t)e->serial};
    meet_world(call, s); /* after which no peer is still writing to the old block */
    if (moves) {
        struct heap_extent *old = e;
        e = heap_take_for(a, old, spot);
        memcpy(own_copy(e->arena, e->offset), own_copy(old->arena, old->offset), (size_t)old->bytes);
        heap_release(a, old);
    } else {
        heap_resize(a, e, spot);
    }
    watch_warmth(a);
    if (moves) meet_world(call, s); /* after which peers may use the new one */
    return e;
}

void *reallocate(call_t call, void *address, size_t size) {
    if (!address) return allocate(call, 1, size, 0, false);
    if (size == 0) {
        release(call, address);
        return NULL;
    }
    require_running(call);
    struct block old = block_at(call, address);
    struct heap_extent *resized = resize(call, extent_of(old), size);
    struct block block = resized ? block_of(resized) : CORE(resize(call, old.id, size));
    if (block.id) unindex_block(old);
    return index_block(call, block, size);
}

void release(call_t call, void *address) {
    if (!address) return;
    require_running(call);
    struct heap_allocator *a = job.info.allocator;
    struct block block = block_at(call, address);
    meet_world(call, (struct signature){KIND_FREE, 0, (uint64_t)extent_of(block)->serial});
    unindex_block(block);
    if (may_run(a)) {
        heap_release(a, extent_of(block));
        watch_warmth(a);
    } else {
        CORE(release(block.id));
    }
}
