#include "observe/counting.h"

static uint64_t moving_so_far(void) { return __atomic_load_n(job.info.moving, __ATOMIC_RELAXED); }

void begin_counting(struct tally *tally, int category, int target, int64_t bytes, bool is_short) {
    struct timing *t = &recorder->timing;
    t->tally = tally, t->bytes = bytes > 0 ? (uint64_t)bytes : 0, t->time_before = tally->time, t->moving_before = tally->moving;
    t->is_sample = is_short && tally->calls >= tally->due;
    t->is_timed = t->is_sample || !is_short;
    t->category = category;
    count_call(recorder, tally, category, target, bytes);
    if (!t->is_timed) return;
    tally->accounted++;
    if (t->category == TRACE_COLLECTIVE) t->moved_before = moving_so_far();
    t->start = ticks();
}

static void sample(struct tally *tally, uint64_t took) {
    const struct book *book = recorder->book;
    tally->estimated += (tally->calls - tally->accounted) * ((took < book->longest ? took : book->longest) - book->overhead);
    tally->accounted = tally->calls;
    if (tally->calls < TALLY_TIMED_FIRST) return;
    uint64_t gap = tally->calls / TALLY_GAP_SHARE, noise = recorder->timing.start * 0x9e3779b97f4a7c15 >> 32;
    tally->due = tally->calls + (noise * (gap < TALLY_LONGEST_GAP ? gap : TALLY_LONGEST_GAP) >> 32);
}

void end_counting(void) {
    const struct timing *t = &recorder->timing;
    struct tally *tally = t->tally;
    current_tally = NULL;
    if (!t->is_timed) return;
    uint64_t whole = ticks_since(t->start), blocked = tally->time - t->time_before, rest = whole > blocked ? whole - blocked : 0;
    tally->time += rest;
    if (t->is_sample) sample(tally, rest);
    if (t->category == TRACE_COLLECTIVE) tally->moving += moving_so_far() - t->moved_before;
}

void recount_last(struct tally *to) {
    const struct timing *t = &recorder->timing;
    struct tally *from = t->tally;
    uint64_t time = from->time - t->time_before, moving = from->moving - t->moving_before;
    from->calls--, from->accounted -= t->is_timed, from->bytes -= t->bytes, from->time -= time, from->moving -= moving;
    to->calls++, to->accounted += t->is_timed, to->bytes += t->bytes, to->time += time, to->moving += moving;
}

bool count_apart(struct origin origin, int category, int target, int64_t bytes) { return count_quickly(origin, category, target, bytes); }
