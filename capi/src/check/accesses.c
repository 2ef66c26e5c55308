/* The program's own loads and stores that the hooks could not gather. */
#include "check/gather.h"
#include "check/scatter.h"
#include "check/whereabouts.h"

static struct access_made by_program(struct log *log, uintptr_t address, size_t size, int kind, uintptr_t code) {
    return (struct access_made){.accessor = accessor_at(&log->hooked, code, kind), .code = code, .address = address, .size = size, .manner.kind = kind};
}

void farside_check_access(uintptr_t address, size_t size, int kind, uintptr_t code) {
    struct hooked_thread *t = farside_check_thread;
    if (t != &unlogged && try_scatter(&((struct log *)t)->gathering.scatters, accessor_at(t, code, kind), address, size)) return;
    struct log *log = size > 0 ? open_log(false) : NULL;
    if (!log) return;
    struct access_made a = by_program(log, address, size, kind, code);
    a.publishes = kind == CHECK_STORE && whereabouts_of(address).owner != job.info.rank;
    if (!gather(log, &a)) note_at_once(log, &a);
    close_log();
}

void farside_check_publish(uintptr_t address, size_t size, int kind, uintptr_t code) {
    struct log *log = open_log(false);
    if (!log) return;
    struct access_made a = by_program(log, address, size, kind, code);
    bool is_symmetric = whereabouts_of(address).room;
    a.publishes = is_symmetric || has_threads;
    if (!is_symmetric) a.manner.kind = has_threads ? CHECK_ATOMIC_STORE : CHECK_STORE;
    if (!gather(log, &a)) note_at_once(log, &a);
    close_log();
}
