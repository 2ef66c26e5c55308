#include "check/small_calls.h"

#include "check/call.h"
#include "memory/segments.h"

/* Nobody could tell where one of several gathered transfers has left its variable. */
static bool may_overrun_global(uintptr_t address, size_t size) { return size > 8 && find_global(address); }

bool note_small_slowly(struct small_access s, shmem_ctx_t context, const void *address, size_t size) {
    struct log *log = address ? open_log(true) : NULL;
    if (!log) return false;
    uintptr_t accessor = accessor_of_call(&log->hooked, call_code, name_in_binding(), s, context, size);
    struct access_made a = {accessor, call_code, call_text, (uintptr_t)address, size, towards(log, s.kind, context, s.pe), s.kind == CHECK_PUT || s.kind == CHECK_UPDATE};
    a.manner.flags = s.flags;
    if (s.kind == CHECK_UPDATE || s.kind == CHECK_ATOMIC_LOAD) a.manner.type = (uint8_t)atomic_type(s.type, context);
    if (s.flags == (CHECK_LOCAL | CHECK_LATER) && !whereabouts_of(a.address).room) watch_range(a.address, size, WATCH_ALL);
    bool is_gathered = !a.manner.kind || (s.kind != CHECK_OBSERVE && !may_overrun_global(a.address, size) && gather(log, &a));
    if (!is_gathered) note_at_once(log, &a);
    close_log();
    return is_gathered;
}
