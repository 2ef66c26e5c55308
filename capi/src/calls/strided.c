#include "calls/strided.h"

#include "calls/rma.h"
#include "crossing/entry.h"

size_t strided_reach(call_t call, const char *name, ptrdiff_t stride, struct strides s) {
    size_t elements;
    if (s.count == 0 || s.block == 0) return 0;
    if (stride < 1 || (size_t)stride < s.block) fail(call, "the stride %s is %td, and must be at least %zu", name, stride, s.block);
    if (__builtin_mul_overflow(s.count - 1, stride, &elements) || __builtin_add_overflow(elements, s.block, &elements))
        fail(call, "%zu strides of %td elements overflow", s.count, stride);
    return bytes_of(call, elements);
}

void copy_strided(char *dest, const char *source, struct strides s, size_t size) {
    switch (s.block * size) { /* a constant size compiles to a load and a store */
    case 1: copy_each(dest, source, s, size, 1); break;
    case 2: copy_each(dest, source, s, size, 2); break;
    case 4: copy_each(dest, source, s, size, 4); break;
    case 8: copy_each(dest, source, s, size, 8); break;
    case 16: copy_each(dest, source, s, size, 16); break;
    default: copy_each(dest, source, s, size, s.block * size);
    }
}

void transfer_strided(call_t call, shmem_ctx_t context, char *dest, const char *source, struct strides s, int pe, enum access access) {
    struct route route = route_to(call, context, pe);
    require_running(call);
    require_pe(call, route.pe);
    size_t dest_bytes = strided_reach(call, "dst", s.dest, s), source_bytes = strided_reach(call, "sst", s.source, s);
    if (dest_bytes == 0) return;
    require_pointer(call, dest, "dest");
    require_pointer(call, source, "source");
    struct location location = access == WRITE ? locate(call, "dest", dest, dest_bytes, route.pe, WRITE)
                                         : locate(call, "source", source, source_bytes, route.pe, READ);
    if (location.direct) {
        copy_strided(access == WRITE ? location.at : dest, access == WRITE ? source : location.at, s, call->size);
        return;
    }
    size_t dest_step = (size_t)s.dest * call->size, source_step = (size_t)s.source * call->size, block = s.block * call->size;
    if (access == WRITE) CORE(put_strided(call, target_at(location, route), source, (struct byte_strides){dest_step, source_step, block, s.count}));
    else CORE(get_strided(call, target_at(location, route), dest, (struct byte_strides){source_step, dest_step, block, s.count}));
}
