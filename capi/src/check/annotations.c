#include "check/annotations.h"

#include <stdlib.h>

#include "check/gather.h"
#include "check/whereabouts.h"

void farside_check_hand_over(int kind, uintptr_t object) {
    farside_check_order(kind, object);
    struct log *log = watch_at(object) != UNWATCHED && !ignoring.depths[IGNORE_ORDER] ? open_log(false) : NULL;
    if (!log) return;
    struct whereabouts p = whereabouts_of(object);
    if (p.room) {
        end_era(log);
        note(log, (struct record){.kind = kind, .address = p.ref + (uint64_t)(1 + p.owner) * 0x9e3779b97f4a7c15}); /* each PE's copy is an object */
        end_segment(log);
    }
    close_log();
}

/* An access is marked only as it leaves its patch. An end with no beginning does nothing. */
void farside_check_ignore(enum ignored what, int step) {
    int depth = ignoring.depths[what] + step;
    if (depth < 0) return;
    if (what == IGNORE_ACCESSES && (depth == 0 || depth == step)) farside_check_flush();
    ignoring.depths[what] = depth;
}

static struct excuse {
    uintptr_t address;
    size_t size;
    struct excuse *older;
} *early_excuses;

static void keep_for_start(uintptr_t address, size_t size) {
    struct excuse *e = malloc(sizeof *e);
    if (!e) return;
    *e = (struct excuse){address, size, NULL};
    while (!__atomic_compare_exchange_n(&early_excuses, &e->older, e, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) continue;
}

void farside_check_excuse(uintptr_t address, size_t size) {
    if (job.phase == NOT_STARTED) return keep_for_start(address, size);
    struct log *log = open_log(true);
    if (!log) return;
    struct whereabouts p = whereabouts_of(address);
    close_patches(log);
    if (p.room) note(log, (struct record){.kind = CHECK_BENIGN, .address = p.ref, .size = size < p.room ? size : p.room, .target = p.owner});
    else note(log, (struct record){.kind = CHECK_BENIGN, .address = address, .size = size, .flags = CHECK_PRIVATE});
    end_segment(log);
    close_log();
}

void note_early_excuses(void) {
    for (struct excuse *e = __atomic_exchange_n(&early_excuses, NULL, __ATOMIC_SEQ_CST), *older; e; e = older) {
        farside_check_excuse(e->address, e->size);
        older = e->older;
        free(e);
    }
}
