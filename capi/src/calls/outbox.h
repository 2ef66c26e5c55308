/* Small operations for other hosts are written here as the records of internal/core/outbox, which describes them. */
#ifndef FARSIDE_OUTBOX_H
#define FARSIDE_OUTBOX_H

#include "base/state.h"
#include "base/words.h"
#include "memory/address_map.h"

#pragma GCC visibility push(hidden)

/* When a call is done with the caller's buffer. */
enum completion { NOW, LATER };

/* A record that is being written. If it has no outbox, the core must be called. */
struct posting {
    struct outbox *outbox;
    uint32_t *held; /* the word to release */
    uint8_t *body;  /* what follows the header */
};

INLINE uintptr_t own_thread(void) { return (uintptr_t)&in_core; }
INLINE void release_word(uint32_t *word) { __atomic_store_n(word, 0, __ATOMIC_RELEASE); }
INLINE bool has_room(const struct outbox *outbox) { return outbox->used < outbox->limit && outbox->expected < sizeof outbox->landings / sizeof *outbox->landings; }

INLINE uint32_t *take_outbox(struct outbox *outbox) {
    if (LIKELY(__atomic_load_n(&outbox->owner, __ATOMIC_RELAXED) == own_thread())) {
        __atomic_store_n(&outbox->busy, 1, __ATOMIC_RELAXED);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        if (LIKELY(__atomic_load_n(&outbox->biased, __ATOMIC_ACQUIRE)) && LIKELY(has_room(outbox))) return &outbox->busy;
        release_word(&outbox->busy);
    }
    if (__atomic_exchange_n(&outbox->lock, 1, __ATOMIC_ACQUIRE)) return NULL;
    if (outbox->biased && outbox->owner != own_thread()) {
        outbox->shared = 1;
    } else if (has_room(outbox)) {
        if (outbox->used >= OUTBOX_BIAS_FROM && outbox->may_bias && (outbox->owner == own_thread() || !outbox->owner)) outbox->owner = own_thread(), outbox->biased = 1;
        return &outbox->lock;
    }
    release_word(&outbox->lock);
    return NULL;
}

/* Starts a record for the symmetric bytes at address on a PE. */
INLINE struct posting begin_record(int code, const void *address, size_t bytes, int pe) {
    if ((unsigned)pe >= job.posted_pes || bytes - 1 >= OUTBOX_LARGEST) return (struct posting){0};
    const struct shmemx_window *window = mapped_window((uintptr_t)address, bytes);
    struct host_route route = job.info.routes[pe];
    struct outbox *outbox = __atomic_load_n(&job.info.outboxes[route.host], __ATOMIC_ACQUIRE);
    uint32_t *held = window && outbox ? take_outbox(outbox) : NULL;
    if (!held) return (struct posting){0};
    uint64_t place = (uintptr_t)address + window->to_ref + route.local_rank * window->stride;
    uint8_t *header = outbox->records + outbox->used;
    shmemx_store_word(header, place << RECORD_PLACE_SHIFT | (uint64_t)code, RECORD_HEADER_SIZE);
    return (struct posting){outbox, held, header + RECORD_HEADER_SIZE};
}

/* Ends a record that has a body of so many bytes, and whose reply, if result is not NULL, has so many more. */
INLINE bool end_record(struct posting r, size_t bytes, void *result, size_t result_bytes) {
    r.outbox->used = (uint32_t)(r.body + bytes - r.outbox->records);
    if (result) r.outbox->landings[r.outbox->expected++] = (struct landing){(uintptr_t)result, result_bytes};
    release_word(r.held);
    return true;
}

/* These report false, and do nothing, unless their arguments are right and the outbox takes the operation. */

INLINE bool post_put(void *dest, const void *source, size_t bytes, int pe) {
    struct posting r = source ? begin_record(bytes == 8 ? RECORD_PUT_WORD : RECORD_PUT, dest, bytes, pe) : (struct posting){0};
    if (!r.outbox) return false;
    size_t head = bytes == 8 ? 0 : RECORD_LENGTH_SIZE;
    if (head) shmemx_store_word(r.body, bytes, RECORD_LENGTH_SIZE);
    copy(r.body + head, source, bytes);
    return end_record(r, head + bytes, NULL, 0);
}

INLINE bool post_get(void *dest, const void *source, size_t bytes, int pe) {
    struct posting r = dest ? begin_record(RECORD_GET, source, bytes, pe) : (struct posting){0};
    if (!r.outbox) return false;
    shmemx_store_word(r.body, bytes, RECORD_LENGTH_SIZE);
    return end_record(r, RECORD_LENGTH_SIZE, dest, bytes);
}

/* The width is 4 or 8. The result, if it is wanted, comes later. */
INLINE bool post_atomic(const void *address, size_t width, struct atomic_op a, void *result, int pe) {
    int code = RECORD_FIRST_ATOMIC + (a.op << RECORD_OP_SHIFT) + (result ? RECORD_FETCHES : 0) + (width == 8 ? 3 : 2);
    struct posting r = ((uintptr_t)address & (width - 1)) == 0 ? begin_record(code, address, width, pe) : (struct posting){0};
    if (!r.outbox) return false;
    shmemx_store_word(r.body, a.operand, 8);
    if (a.op == ATOMIC_COMPARE_SWAP) shmemx_store_word(r.body + width, a.expected, 8);
    return end_record(r, a.op == ATOMIC_COMPARE_SWAP ? 2 * width : width, result, width);
}

#pragma GCC visibility pop

#endif
