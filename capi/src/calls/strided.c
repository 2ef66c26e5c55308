#include "calls/strided.h"

#include "calls/rma.h"
#include "crossing/entry.h"

struct extent strided_extent(call_t call, struct strides s, enum access access) {
    if (s.count == 0 || s.block == 0) return (struct extent){0};
    ptrdiff_t stride = access == WRITE ? s.dest : s.source;
    size_t elements;
    if (s.count > 1 && magnitude(stride) < s.block && (access == WRITE || stride != 0))
        fail(call, "the stride %s is %td, so blocks of length %zu overlap", access == WRITE ? "dst" : "sst", stride, s.block);
    if (__builtin_mul_overflow(s.count - 1, magnitude(stride), &elements) || __builtin_add_overflow(elements, s.block, &elements))
        fail(call, "%zu strides of %td elements overflow", s.count, stride);
    size_t bytes = bytes_of(call, elements), before = stride < 0 ? bytes - s.block * call->size : 0;
    return (struct extent){before, bytes - before};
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

/* The core takes the caller's buffer as a slice, which it can only walk upwards. So a walk down that buffer is made from its other end. */
static void send_strided(call_t call, struct target remote, char *local, struct byte_strides s, enum access access) {
    if (s.local_step < 0) {
        remote.ref += (s.count - 1) * s.remote_step;
        local -= (s.count - 1) * magnitude(s.local_step);
        s.remote_step = -(size_t)s.remote_step;
        s.local_step = magnitude(s.local_step);
    }
    if (access == WRITE) CORE(put_strided(call, remote, local, s));
    else CORE(get_strided(call, remote, local, s));
}

void transfer_strided(call_t call, shmem_ctx_t context, char *dest, const char *source, struct strides s, int pe, enum access access) {
    struct route route = route_to(call, context, pe);
    require_running(call);
    require_pe(call, route.pe);
    struct extent written = strided_extent(call, s, WRITE), read = strided_extent(call, s, READ);
    if (written.after == 0) return;
    require_pointer(call, dest, "dest");
    require_pointer(call, source, "source");
    struct location location = access == WRITE ? locate_around(call, "dest", dest, written, route.pe, WRITE)
                                               : locate_around(call, "source", source, read, route.pe, READ);
    if (location.direct) {
        copy_strided(access == WRITE ? location.at : dest, access == WRITE ? source : location.at, s, call->size);
        return;
    }
    size_t dest_step = (size_t)s.dest * call->size, source_step = (size_t)s.source * call->size, block = s.block * call->size;
    struct target remote = target_at(location, route);
    if (access == WRITE) send_strided(call, remote, (char *)source, (struct byte_strides){dest_step, source_step, block, s.count}, WRITE);
    else send_strided(call, remote, dest, (struct byte_strides){source_step, dest_step, block, s.count}, READ);
}
