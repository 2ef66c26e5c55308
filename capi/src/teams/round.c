#include "teams/round.h"

#include <string.h>

#include "base/doorbell.h"
#include "crossing/ending.h"
#include "crossing/entry.h"
#include "crossing/pace.h"

/* Watches a member's contribution for a while, and reports whether it came to this round with the same call. */
static bool arrives(const struct contribution *contribution, uint64_t round, struct signature s, struct pace *pace) {
    while (__atomic_load_n(&contribution->stamp, __ATOMIC_ACQUIRE) >> STAMP_FLAG_BITS != round)
        if (!pause_briefly(pace)) return false;
    return (contribution->signature.what | WHAT_SPELLING) == (s.what | WHAT_SPELLING) && contribution->signature.bytes == s.bytes && contribution->signature.detail == s.detail;
}

struct contribution *begin_round(call_t call, const struct group *group) {
    if (UNLIKELY(job.ended)) abandon_call(); /* the round would release PEs that wait in another */
    struct node *own = &group->nodes[group->me];
    if (UNLIKELY(__atomic_exchange_n(&own->gate, GATE_BUSY, __ATOMIC_ACQUIRE) != GATE_OPEN))
        fail(call, "another thread of this PE is in a collective on the same team");
    return &own->contributions[++own->round & 1];
}

void run_round(call_t call, const struct group *group, struct signature s, const void *payload, size_t bytes) {
    uint64_t round = group->nodes[group->me].round;
    struct contribution *out = &group->nodes[group->me].contributions[round & 1];
    uint8_t head[HEAD_SIZE] = {0};
    if (bytes > 0) memcpy(bytes <= HEAD_SIZE ? head : out->body, payload, bytes);
    memcpy(out->head, head, HEAD_SIZE);
    out->signature = s;
    /* Publishes the contribution and all earlier stores; pairs with the load in arrives. */
    __atomic_store_n(&out->stamp, round << STAMP_FLAG_BITS, __ATOMIC_RELEASE);
    struct pace pace = begin_near_pace();
    for (int member = 0; member < group->size; member++) {
        if (member != group->me && UNLIKELY(!arrives(&group->nodes[member].contributions[round & 1], round, s, &pace))) {
            CORE(finish_round(call, group->id));
            return;
        }
    }
    shmemx_full_fence();
    ring(&group->doorbells[round & 1]);
}

void meet(call_t call, const struct group *group, struct signature s) {
    if (group->nodes && LIKELY(!job.ended) && (s.what == KIND_SYNC || is_quiet())) {
        begin_round(call, group);
        run_round(call, group, s, NULL, 0);
        end_round(group);
    } else {
        CORE(meet(call, group->id, s));
    }
}
