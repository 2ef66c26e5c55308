#include "memory/heap.h"

#include <sys/mman.h>

#include "base/bitset.h"
#include "base/failure.h"
#include "memory/address_map.h"

struct entry {
    struct shmemx_window window;
    uintptr_t id;
    struct entry *next_unused;
};

/* Arenas grow by a share of all before them, so this many fill any address space. */
enum { MAX_ARENAS = 128, REMEMBERED_FREES = 64 };

static struct arena {
    uintptr_t own; /* this PE's part */
    size_t stride; /* zero once it is unmapped */
    char *all;
    size_t file_offset;
    size_t grains;
    struct entry **entries; /* for each grain; one is right where a live block starts */
    struct bitset starts; /* the grains where live blocks start */
    struct entry *unused;
    size_t index_bytes;
} arenas[MAX_ARENAS];
static int arena_count;
uintptr_t heap_start = UINTPTR_MAX, heap_end;

/* The latest blocks to be freed, only to word messages by. */
static struct {
    uintptr_t start;
    size_t size;
} freed[REMEMBERED_FREES];
static unsigned frees;

static struct shmemx_window window_from(uintptr_t start, uint64_t ref);

bool add_arena(int index, char *all, size_t stride, size_t file_offset) {
    if (index >= MAX_ARENAS) return false;
    struct arena *a = &arenas[index];
    size_t grains = stride / HEAP_GRAIN;
    *a = (struct arena){.own = (uintptr_t)all + (size_t)job.info.local_rank * stride, .stride = stride, .all = all, .file_offset = file_offset, .unused = a->unused};
    a->index_bytes = grains * sizeof *a->entries + bitset_lay_out(&a->starts, NULL, grains) * sizeof(uint64_t);
    struct entry **entries = mmap(NULL, a->index_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (entries == MAP_FAILED) return false;
    madvise(entries, a->index_bytes, MADV_NOHUGEPAGE);
    a->grains = grains;
    a->entries = entries;
    bitset_lay_out(&a->starts, (uint64_t *)(entries + grains), grains);
    /* These are from an earlier arena of that number. */
    for (struct entry *e = a->unused; e; e = e->next_unused) e->window = window_from(a->own, (uint64_t)index << REF_OFFSET_BITS);
    if (a->own < heap_start) heap_start = a->own;
    if (a->own + stride > heap_end) heap_end = a->own + stride;
    if (index >= arena_count) __atomic_store_n(&arena_count, index + 1, __ATOMIC_RELEASE);
    return true;
}

void drop_arena(int index) {
    struct arena *a = &arenas[index];
    forget_range(a->own, a->stride, (uintptr_t)a->all - a->own);
    a->stride = a->grains = 0;
    munmap(a->entries, a->index_bytes);
}

static struct arena *arena_of(uintptr_t address) {
    for (int i = __atomic_load_n(&arena_count, __ATOMIC_ACQUIRE); i-- > 0;)
        if (address - arenas[i].own < arenas[i].stride) return &arenas[i];
    return NULL;
}

bool is_in_heap(uintptr_t address) { return arena_of(address); }

static struct arena *arena_at(uint64_t ref) { return &arenas[ref >> REF_OFFSET_BITS]; }
static size_t offset_at(uint64_t ref) { return ref & ((1ull << REF_OFFSET_BITS) - 1); }

static struct entry *entry_at(const struct arena *a, size_t grain) {
    return __atomic_load_n(&a->entries[grain], __ATOMIC_ACQUIRE);
}

/* Returns an empty window for memory at start, whose copies lie from ref on. */
static struct shmemx_window window_from(uintptr_t start, uint64_t ref) {
    const struct arena *a = arena_at(ref);
    return (struct shmemx_window){.start = start, .to_first = (uintptr_t)a->all + offset_at(ref) - start, .stride = a->stride, .to_ref = ref - start};
}

struct shmemx_window window_of_globals(uintptr_t start, size_t size, uint64_t ref) {
    struct shmemx_window window = window_from(start, ref);
    window.end = start + size;
    return window;
}

size_t file_offset_of(uint64_t ref) {
    const struct arena *a = arena_at(ref);
    return a->file_offset + (size_t)job.info.local_rank * a->stride + offset_at(ref);
}

const struct shmemx_window *find_block(uintptr_t address) {
    const struct arena *a = arena_of(address);
    size_t grain = a ? bitset_floor(&a->starts, (address - a->own) / HEAP_GRAIN) : SIZE_MAX;
    const struct shmemx_window *window = grain == SIZE_MAX ? NULL : &entry_at(a, grain)->window;
    return window && shmemx_spans(window, address, 1) ? window : NULL;
}

struct heap_byte find_in_any_copy(uintptr_t address) {
    for (int i = __atomic_load_n(&arena_count, __ATOMIC_ACQUIRE); i-- > 0;) {
        size_t offset = address - (uintptr_t)arenas[i].all, stride = arenas[i].stride;
        if (offset < stride * (size_t)job.info.near_count)
            return (struct heap_byte){(uint64_t)i << REF_OFFSET_BITS | offset % stride, stride - offset % stride, (int)(offset / stride)};
    }
    return (struct heap_byte){0};
}

static bool was_freed(uintptr_t address) {
    for (int i = 0; i < REMEMBERED_FREES; i++)
        if (address - freed[i].start < freed[i].size) return true;
    return false;
}

const char *why_not_in_block(uintptr_t address) {
    if (was_freed(address)) return "is in a heap block that was freed (use after free)";
    if (arena_of(address)) return "is in no live heap block: it is past the end of one, or used after free";
    return find_in_any_copy(address).room ? "is not symmetric: it is in another PE's memory, as from shmem_ptr" : NULL;
}

/* Leak checkers would not see what points to an entry from malloc. */
static struct entry *new_entry(call_t call) {
    enum { BATCH = 1024 };
    static struct entry *next, *end;
    if (next == end) {
        next = mmap(NULL, BATCH * sizeof *next, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (next == MAP_FAILED) fail(call, "there is no private memory left to record the block");
        end = next + BATCH;
    }
    return next++;
}

static struct entry *take_entry(call_t call, uint64_t ref) {
    struct arena *a = arena_at(ref);
    struct entry *entry = a->unused;
    if (entry) {
        a->unused = entry->next_unused;
        return entry;
    }
    entry = new_entry(call);
    entry->window = window_from(a->own + offset_at(ref), ref);
    return entry;
}

void *index_block(call_t call, struct block block, size_t size) {
    if (!block.id) return NULL;
    const struct arena *a = arena_at(block.ref);
    struct entry *entry = take_entry(call, block.ref);
    uintptr_t start = a->own + offset_at(block.ref);
    size_t grain = offset_at(block.ref) / HEAP_GRAIN;
    entry->id = block.id;
    __atomic_store_n(&entry->window.start, start, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->window.end, start + size, __ATOMIC_RELAXED);
    __atomic_store_n(&a->entries[grain], entry, __ATOMIC_RELEASE);
    bitset_add(&a->starts, grain);
    return (void *)start;
}

struct block block_at(call_t call, const void *address) {
    uintptr_t start = (uintptr_t)address;
    const struct shmemx_window *block = find_block(start);
    if (!block) {
        if (was_freed(start)) fail(call, "%p was freed already (double free)", address);
        if (arena_of(start)) fail(call, "%p is not a live heap block: it was never allocated, or is freed twice", address);
        fail(call, "%p is not from the symmetric heap", address);
    }
    if (block->start != start) fail(call, "%p is %zu bytes into a heap block, not at its start", address, (size_t)(start - block->start));
    return (struct block){((const struct entry *)block)->id, start + block->to_ref};
}

static void retire(struct arena *a, size_t grain) {
    struct entry *entry = entry_at(a, grain);
    bitset_remove(&a->starts, grain);
    close_window(&entry->window);
    entry->next_unused = a->unused;
    a->unused = entry;
}

void unindex_block(struct block block) {
    struct arena *a = arena_at(block.ref);
    size_t grain = offset_at(block.ref) / HEAP_GRAIN;
    const struct shmemx_window *window = &entry_at(a, grain)->window;
    freed[frees % REMEMBERED_FREES].start = window->start;
    freed[frees++ % REMEMBERED_FREES].size = window->end - window->start;
    retire(a, grain);
}

void forget_blocks(void) {
    for (struct arena *a = arenas; a < arenas + arena_count; a++) {
        if (a->stride == 0) continue;
        for (size_t grain = a->grains - 1; (grain = bitset_floor(&a->starts, grain)) != SIZE_MAX;) retire(a, grain);
        madvise(a->entries, a->index_bytes, MADV_DONTNEED);
    }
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
