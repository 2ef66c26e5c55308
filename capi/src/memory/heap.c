#include "memory/heap.h"

#include <sys/mman.h>

#include "base/bitset.h"
#include "base/failure.h"

/* What is known of the block that starts at a grain. Zero is no block. */
struct entry {
    size_t size;
    uintptr_t id;
};

/* Each arena is at least a quarter of all before it, so this many fill any address space. */
enum { MAX_ARENAS = 128, REMEMBERED_FREES = 64 };

static struct arena {
    uintptr_t own; /* this PE's part */
    size_t stride;
    char *all;
    size_t file_offset;
    struct entry *entries; /* one for each grain; only the pages where blocks start are touched */
    struct bitset starts;
    size_t index_bytes;
} arenas[MAX_ARENAS];
static int arena_count;

/* The latest blocks to be freed, only to word messages by. */
static struct {
    uintptr_t start;
    size_t size;
} freed[REMEMBERED_FREES];
static unsigned frees;

bool add_arena(int index, char *all, size_t stride, size_t file_offset) {
    if (index >= MAX_ARENAS) return false;
    struct arena *a = &arenas[index];
    size_t grains = stride / HEAP_GRAIN;
    *a = (struct arena){.own = (uintptr_t)all + (size_t)job.info.local_rank * stride, .stride = stride, .all = all, .file_offset = file_offset};
    a->index_bytes = grains * sizeof *a->entries + bitset_lay_out(&a->starts, NULL, grains) * sizeof(uint64_t);
    a->entries = mmap(NULL, a->index_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (a->entries == MAP_FAILED) return false;
    madvise(a->entries, a->index_bytes, MADV_NOHUGEPAGE);
    bitset_lay_out(&a->starts, (uint64_t *)(a->entries + grains), grains);
    __atomic_store_n(&arena_count, index + 1, __ATOMIC_RELEASE);
    return true;
}

void drop_arena(int index) {
    __atomic_store_n(&arena_count, index, __ATOMIC_RELEASE);
    munmap(arenas[index].entries, arenas[index].index_bytes);
}

static struct arena *arena_of(uintptr_t address) {
    for (int i = __atomic_load_n(&arena_count, __ATOMIC_ACQUIRE); i-- > 0;)
        if (address - arenas[i].own < arenas[i].stride) return &arenas[i];
    return NULL;
}

static uint64_t ref_in(const struct arena *a, size_t offset) { return (uint64_t)(a - arenas) << REF_OFFSET_BITS | offset; }
static struct arena *arena_at(uint64_t ref) { return &arenas[ref >> REF_OFFSET_BITS]; }
static size_t offset_at(uint64_t ref) { return ref & ((1ull << REF_OFFSET_BITS) - 1); }
static struct entry *entry_at(uint64_t ref) { return &arena_at(ref)->entries[offset_at(ref) / HEAP_GRAIN]; }

struct window window_at(uint64_t ref, const size_t *size) {
    const struct arena *a = arena_at(ref);
    return (struct window){a->own + offset_at(ref), size, a->all + offset_at(ref), a->stride, ref};
}

size_t file_offset_of(uint64_t ref) {
    const struct arena *a = arena_at(ref);
    return a->file_offset + (size_t)job.info.local_rank * a->stride + offset_at(ref);
}

bool find_block(uintptr_t address, struct window *window) {
    const struct arena *a = arena_of(address);
    size_t grain = a ? bitset_floor(&a->starts, (address - a->own) / HEAP_GRAIN) : SIZE_MAX;
    if (grain == SIZE_MAX || address - a->own - grain * HEAP_GRAIN >= a->entries[grain].size) return false;
    *window = window_at(ref_in(a, grain * HEAP_GRAIN), &a->entries[grain].size);
    return true;
}

static bool was_freed(uintptr_t address) {
    for (int i = 0; i < REMEMBERED_FREES; i++)
        if (address - freed[i].start < freed[i].size) return true;
    return false;
}

const char *why_not_in_block(uintptr_t address) {
    if (was_freed(address)) return "is in a heap block that was freed (use after free)";
    if (arena_of(address)) return "is in no live heap block: it is past the end of one, or used after free";
    for (int i = 0; i < arena_count; i++)
        if (address - (uintptr_t)arenas[i].all < arenas[i].stride * (size_t)job.info.near_count)
            return "is not symmetric: it is in another PE's memory, as from shmem_ptr";
    return NULL;
}

void *index_block(struct block block, size_t size) {
    if (!block.id) return NULL;
    const struct arena *a = arena_at(block.ref);
    size_t grain = offset_at(block.ref) / HEAP_GRAIN;
    a->entries[grain].id = block.id;
    __atomic_store_n(&a->entries[grain].size, size, __ATOMIC_RELAXED);
    bitset_add(&a->starts, grain);
    return (void *)(a->own + offset_at(block.ref));
}

struct live_block block_at(call_t call, const void *address) {
    uintptr_t start = (uintptr_t)address;
    struct window block;
    if (!find_block(start, &block)) {
        if (was_freed(start)) fail(call, "%p was freed already (double free)", address);
        if (arena_of(start)) fail(call, "%p is not a live heap block: it was never allocated, or is freed twice", address);
        fail(call, "%p is not from the symmetric heap", address);
    }
    if (block.start != start) fail(call, "%p is %zu bytes into a heap block, not at its start", address, (size_t)(start - block.start));
    const struct entry *entry = entry_at(block.ref);
    return (struct live_block){{entry->id, block.ref}, entry->size};
}

void unindex_block(struct block block) {
    const struct arena *a = arena_at(block.ref);
    struct entry *entry = entry_at(block.ref);
    freed[frees % REMEMBERED_FREES].start = a->own + offset_at(block.ref);
    freed[frees++ % REMEMBERED_FREES].size = entry->size;
    bitset_remove(&a->starts, (size_t)(entry - a->entries));
    __atomic_store_n(&entry->size, 0, __ATOMIC_RELAXED);
}

void forget_blocks(void) {
    for (int i = 0; i < arena_count; i++) madvise(arenas[i].entries, arenas[i].index_bytes, MADV_DONTNEED);
}

void make_heap_private(void) {
    for (const struct arena *a = arenas; a < arenas + arena_count; a++) {
        size_t size = a->stride * (size_t)job.info.near_count;
        /* Where the kernel will not promise that much, a crash is better than writing to the job's memory. */
        if (mmap(a->all, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, job.info.heap_fd,
                 (off_t)a->file_offset) == MAP_FAILED)
            mprotect(a->all, size, PROT_READ);
        madvise(a->all, size, MADV_DONTDUMP);
    }
}
