#include "check/small_calls.h"

bool note_small_slowly(struct small_access s, shmem_ctx_t context, const void *address, size_t size) {
    struct log *log = address ? open_log(true) : NULL;
    if (!log) return false;
    size_t room = CHECK_REGION_SIZE - (uintptr_t)address % CHECK_REGION_SIZE;
    if (size > room && s.kind <= CHECK_PUT && log->gathering.streams) { /* as a record of its own would end the stream */
        close_log();
        note_small(s, context, address, room);
        return note_small(s, context, (const char *)address + room, size - room);
    }
    uintptr_t accessor = accessor_of_call(&log->hooked, call_code, name_in_binding(), s, context, (uintptr_t)address, size);
    if (log == common_log && try_gather(&log->hooked, accessor, (uintptr_t)address, size, must_be_new(s.kind, s.flags))) return close_log(), true;
    struct access_made a = {accessor, call_code, call_text, (uintptr_t)address, size, towards(log, s.kind, context, s.pe), s.kind == CHECK_PUT || s.kind == CHECK_UPDATE};
    a.manner.flags = s.flags;
    if (s.kind == CHECK_UPDATE || s.kind == CHECK_ATOMIC_LOAD) a.manner.type = (uint8_t)atomic_type(s.type, context);
    if (s.flags == (CHECK_LOCAL | CHECK_LATER) && !whereabouts_of(a.address).room) watch_range(a.address, size, WATCH_ALL);
    bool is_gathered = !a.manner.kind || (s.kind != CHECK_OBSERVE && gather(log, &a));
    if (!is_gathered) note_at_once(log, &a);
    close_log();
    return is_gathered;
}

static void note_each_block(struct small_access s, shmem_ctx_t context, struct blocks b) {
    if (!matters(s, b.start)) return;
    struct log *log = is_in_image((uintptr_t)b.start) ? open_log(true) : NULL;
    if (log) note_reach(log, site_here(log, call_code, call_text), (uintptr_t)b.start, (ptrdiff_t)(b.count - 1) * b.step, b.size), close_log();
    if ((size_t)b.step == b.size) b.size *= b.count, b.count = 1;
    for (const char *block = b.start; b.count-- > 0; block += b.step) note_small(s, context, block, b.size);
}

bool note_many_blocks(int kind, shmem_ctx_t context, int pe, struct blocks dest, struct blocks source) {
    if (dest.count <= CHECK_ACCESSES_BEFORE_STREAM || dest.size > CHECK_SMALL_CALL_BYTES || !dest.step || !source.step || (threads_share_name && !common_log)) return false;
    if (!fits_on_own_pe(dest, kind == CHECK_PUT ? 0 : LARGEST_PRIVATE) || !fits_on_own_pe(source, kind == CHECK_PUT ? LARGEST_PRIVATE : 0)) return false;
    note_each_block(source_of(kind, 0, pe), context, source);
    note_each_block(dest_of(kind, 0, pe), context, dest);
    return true;
}
