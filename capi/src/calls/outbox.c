#include "calls/outbox.h"

#include <string.h>

#include "gateway/entry.h"

enum { LARGEST_LETTER = 256 };

INLINE bool post(struct letter letter, const void *data) {
    struct outbox *box = job.info.outbox;
    if (!box || !__atomic_load_n(&box->open, __ATOMIC_RELAXED) || __atomic_exchange_n(&box->lock, 1, __ATOMIC_ACQUIRE)) return false;
    size_t size = sizeof letter + ((letter.length + 7u) & ~7u);
    bool fits = __atomic_load_n(&box->open, __ATOMIC_RELAXED) && size <= sizeof box->letters - box->used;
    if (fits) {
        memcpy(box->letters + box->used, &letter, sizeof letter);
        memcpy(box->letters + box->used + sizeof letter, data, letter.length);
        box->used += size;
    }
    __atomic_store_n(&box->lock, 0, __ATOMIC_RELEASE);
    return fits;
}

void send_put(call_t call, struct target to, const void *source, size_t bytes, enum completion when) {
    if (bytes > LARGEST_LETTER || !post((struct letter){to.ref, (uint32_t)to.pe, (uint16_t)bytes, 0, 0}, source))
        CORE(put(call, to, source, bytes, when == LATER));
}

void send_update(call_t call, struct target at, size_t width, struct atomic_op a) {
    if (a.op == ATOMIC_COMPARE_SWAP || !post((struct letter){at.ref, (uint32_t)at.pe, sizeof a.operand, (uint8_t)a.op, (uint8_t)width}, &a.operand))
        CORE(atomic(call, at, (int)width, a, NULL, false));
}
