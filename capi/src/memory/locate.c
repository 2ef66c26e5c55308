#include "memory/locate.h"

#include <dlfcn.h>

#include "crossing/entry.h"
#include "memory/heap.h"
#include "memory/segments.h"

INLINE struct location location_in(const struct shmemx_window *window, uintptr_t address, int pe) {
    int local_rank = local_rank_of(pe);
    return (struct location){
        .at = local_rank < 0 ? NULL : (char *)(address + window->to_first + (size_t)local_rank * window->stride),
        .room = __atomic_load_n(&window->end, __ATOMIC_RELAXED) - address,
        .ref = address + window->to_ref,
        .direct = job.direct_pes != 0 && local_rank >= 0,
    };
}

/* Locates what must stay out of the address map, as only some accesses or PEs may have it. */
static struct location locate_restricted(uintptr_t address, int pe, enum access access) {
    if (!runs_same_executable(pe)) return (struct location){0};
    const struct shmemx_window *window = find_global(address);
    if (!window && access == READ) window = find_relocated(address);
    if (window) return location_in(window, address, pe);
    /* Other constants are the same on every PE, so this PE's copy serves for all. */
    return (struct location){.at = (char *)address, .room = access == READ ? constant_bytes(address) : 0, .direct = true};
}

struct location try_locate(const void *address, int pe, enum access access) {
    uintptr_t a = (uintptr_t)address;
    const struct shmemx_window *window = same_executable ? NULL : find_global(a);
    if (!window && !(window = find_block(a))) return locate_restricted(a, pe, access);
    map_window(window, a);
    return location_in(window, a, pe);
}

__attribute__((noreturn)) static void fail_not_symmetric(call_t call, const char *name, const void *address, int pe) {
    Dl_info object;
    const char *cause = why_not_in_block((uintptr_t)address);
    require_pointer(call, address, name);
    if (cause) fail(call, "%s %p %s", name, address, cause);
    bool is_own = try_locate(address, job.info.rank, READ).room > 0;
    if (is_own && !runs_same_executable(pe))
        fail(call, "%s %p is a global, and PE %d runs a different executable: only memory from shmem_malloc is symmetric between them", name,
             address, pe);
    if (is_own) fail(call, "%s %p is a constant, and cannot be written", name, address);
    if (dladdr(address, &object))
        fail(call, "%s %p is not symmetric: it is in %s, and only the executable's own globals are", name, address, object.dli_fname);
    fail(call, "%s %p is not symmetric: it is neither a global nor from shmem_malloc", name, address);
}

struct location search(call_t call, const char *name, const void *address, size_t bytes, int pe, enum access access) {
    require_running(call);
    require_pe(call, pe);
    struct location location = try_locate(address, pe, access);
    if (UNLIKELY(location.room == 0)) fail_not_symmetric(call, name, address, pe);
    if (UNLIKELY(bytes > location.room)) {
        const struct shmemx_window *block = find_block((uintptr_t)address);
        if (block)
            fail(call, "%s passes the end of its heap block: %zu bytes at offset %zu of %zu", name, bytes,
                 (size_t)((uintptr_t)address - block->start), (size_t)(block->end - block->start));
        fail(call, "%s passes the end of the program's globals: %zu bytes where %zu are left", name, bytes, location.room);
    }
    return location;
}

struct location locate(call_t call, const char *name, const void *address, size_t bytes, int pe, enum access access) {
    require_running(call);
    require_pe(call, pe);
    const struct shmemx_window *window = mapped_window((uintptr_t)address, bytes);
    return LIKELY(window) ? location_in(window, (uintptr_t)address, pe) : search(call, name, address, bytes, pe, access);
}

struct location locate_around(call_t call, const char *name, const void *address, struct extent e, int pe, enum access access) {
    struct location location = locate(call, name, address, e.after, pe, access);
    uintptr_t lowest = (uintptr_t)address - e.before;
    size_t bytes = e.before + e.after;
    if (e.before == 0 || mapped_window(lowest, bytes) || try_locate((void *)lowest, pe, access).room >= bytes) return location;
    const struct shmemx_window *block = find_block((uintptr_t)address);
    if (block)
        fail(call, "%s passes the start of its heap block: %zu bytes back from offset %zu", name, e.before,
             (size_t)((uintptr_t)address - block->start));
    fail(call, "%s passes the start of the program's globals: %zu bytes back from %p", name, e.before, address);
}

void require_aligned(call_t call, const char *name, const void *address, size_t alignment) {
    if (UNLIKELY((uintptr_t)address & (alignment - 1)))
        fail(call, "%s %p is misaligned: it must be a multiple of %zu", name, address, alignment);
}

int pe_accessible(call_t call, int pe) {
    require_running(call);
    return pe >= 0 && pe < job.info.size && runs_same_executable(pe);
}

int is_symmetric_slowly(const void *address, int pe) {
    return (is_in_image((uintptr_t)address) || is_in_heap((uintptr_t)address)) && try_locate(address, pe, READ).room > 0;
}

void *pointer_slowly(call_t call, const void *address, int pe) {
    if (!address_accessible(call, address, pe) || local_rank_of(pe) < 0) return NULL;
    if (UNLIKELY(!job.info.near_direct)) CORE(lend(pe));
    return pe == job.info.rank ? (void *)(uintptr_t)address : try_locate(address, pe, READ).at;
}
