#include "check/checked_rma.h"

#include "check/call.h"
#include "check/checked.h"
#include "check/small_calls.h"

/* A size that overflows fits nowhere. */
static size_t size_of(call_t call, size_t count) { return __builtin_mul_overflow(count, call->size, &count) ? SIZE_MAX : count; }

static void note_blocks_of_transfer(int kind, int flags, shmem_ctx_t context, int pe, struct blocks dest, struct blocks source) {
    if (note_many_blocks(kind, context, pe, dest, source)) return;
    RECORDING(log) {
        struct record r = towards(log, kind, context, pe);
        r.flags = flags;
        if (kind == CHECK_PUT) note_buffer(log, r, CHECK_READ, source), note_remote(log, r, dest);
        else note_remote(log, r, source), note_buffer(log, r, CHECK_WRITE, dest);
    }
}

INLINE void note_end(struct small_access s, shmem_ctx_t context, const void *address, size_t size) {
    if (matters(s, address)) note_small(s, context, address, size);
}

INLINE void note_transfer(int kind, int flags, shmem_ctx_t context, int pe, const void *dest, const void *source, size_t size) {
    if (UNLIKELY(size - 1 >= CHECK_SMALL_CALL_BYTES)) return note_blocks_of_transfer(kind, flags, context, pe, whole(dest, size), whole(source, size));
    note_end(source_of(kind, flags, pe), context, source, size);
    note_end(dest_of(kind, flags, pe), context, dest, size);
}

#define TRANSFER(name, kind, flags)                                                               \
    void checked_##name(void *dest, const void *source, size_t count, int pe, call_t call, shmem_ctx_t context) { \
        note_transfer(kind, flags, context, pe, dest, source, size_of(call, count));              \
        name(dest, source, count, pe, call, context);                                             \
    }

TRANSFER(put, CHECK_PUT, 0)
TRANSFER(put_later, CHECK_PUT, CHECK_LATER)
TRANSFER(get, CHECK_READ, 0)
TRANSFER(get_later, CHECK_READ, CHECK_LATER)

void checked_put_bits(call_t call, shmem_ctx_t context, void *dest, uint64_t bits, int pe) {
    note_small((struct small_access){CHECK_PUT, 0, 0, pe}, context, dest, call->size);
    put_bits(call, context, dest, bits, pe);
}

uint64_t checked_get_bits(call_t call, shmem_ctx_t context, const void *source, int pe) {
    note_small((struct small_access){CHECK_READ, 0, 0, pe}, context, source, call->size);
    return get_bits(call, context, source, pe);
}

long double checked_get_long_double(call_t call, shmem_ctx_t context, const long double *source, int pe) {
    note_small((struct small_access){CHECK_READ, 0, 0, pe}, context, source, call->size);
    return get_long_double(call, context, source, pe);
}

static struct blocks blocks_of(call_t call, const void *start, ptrdiff_t stride, struct strides s) {
    ptrdiff_t step;
    if (__builtin_mul_overflow(stride, call->size, &step)) step = PTRDIFF_MAX;
    return (struct blocks){start, size_of(call, s.block), step, s.count};
}

void checked_put_strided(call_t call, shmem_ctx_t context, void *dest, const void *source, struct strides s, int pe) {
    note_blocks_of_transfer(CHECK_PUT, 0, context, pe, blocks_of(call, dest, s.dest, s), blocks_of(call, source, s.source, s));
    put_strided(call, context, dest, source, s, pe);
}

void checked_get_strided(call_t call, shmem_ctx_t context, void *dest, const void *source, struct strides s, int pe) {
    note_blocks_of_transfer(CHECK_READ, 0, context, pe, blocks_of(call, dest, s.dest, s), blocks_of(call, source, s.source, s));
    get_strided(call, context, dest, source, s, pe);
}

static struct record atomic_towards(const struct log *log, int type, int op, shmem_ctx_t context, int pe) {
    struct record r = towards(log, kind_of_atomic(op), context, pe);
    r.type = atomic_type(type, context);
    return r;
}

void checked_put_signal(call_t call, shmem_ctx_t context, void *dest, const void *source, size_t count, uint64_t *signal, uint64_t value, int op,
                        int pe, enum completion when) {
    RECORDING(log) {
        struct record data = towards(log, CHECK_PUT, context, pe), flag = atomic_towards(log, TYPE_UINT64, ATOMIC_ADD, context, pe);
        data.signal = flag.signal = 1 + whereabouts_of((uintptr_t)signal).ref / sizeof *signal % CHECK_SIGNALS;
        data.flags = when == LATER ? CHECK_LATER : 0;
        note_buffer(log, data, CHECK_READ, whole(source, size_of(call, count)));
        note_remote(log, data, whole(dest, size_of(call, count)));
        note_remote(log, flag, whole(signal, sizeof *signal));
    }
    put_signal(call, context, dest, source, count, signal, value, op, pe, when);
}

/* One that is gathered observes as well, unless another thread ends its segment first. */
uint64_t checked_fetch(call_t call, shmem_ctx_t context, const void *address, int op, uint64_t operand, uint64_t expected, int pe) {
    unsigned segments = __atomic_load_n(&common_segments, __ATOMIC_SEQ_CST);
    bool is_gathered = note_small(atomic_access(call, op, CHECK_FETCHES, pe), context, address, call->size);
    uint64_t old = fetch(call, context, address, op, operand, expected, pe);
    if (!is_gathered || __atomic_load_n(&common_segments, __ATOMIC_SEQ_CST) != segments) note_fetched(call, context, address, pe);
    return old;
}

void checked_fetch_later(call_t call, shmem_ctx_t context, void *result, const void *address, int op, uint64_t operand, uint64_t expected, int pe) {
    RECORDING(log) {
        struct record r = atomic_towards(log, call->type, op, context, pe);
        r.flags = CHECK_FETCHES | CHECK_LATER;
        note_remote(log, r, whole(address, call->size));
        note_buffer(log, r, CHECK_WRITE, whole(result, call->size));
    }
    fetch_later(call, context, result, address, op, operand, expected, pe);
}

void checked_update(call_t call, shmem_ctx_t context, void *address, int op, uint64_t operand, int pe) {
    note_small(atomic_access(call, op, 0, pe), context, address, call->size);
    update(call, context, address, op, operand, pe);
}

void note_own_access(const char *call, const void *address, size_t size, bool stores) {
    int kind = stores ? CHECK_ATOMIC_STORE : CHECK_VOLATILE_LOAD;
    uintptr_t accessor = accessor_at(farside_check_thread, (uintptr_t)call, kind);
    if (!threads_share_name && try_gather(farside_check_thread, accessor, (uintptr_t)address, size, false)) return;
    struct log *log = open_log(true);
    if (!log) return;
    struct access_made a = {accessor, 0, call, (uintptr_t)address, size, {.kind = kind}, stores};
    if (!gathers_calls(log) || !gather(log, &a)) note_at_once(log, &a);
    close_log();
}

static void note_upc_access(struct upc_access a, int kind) {
    RECORDING(log) {
        struct record r = towards(log, kind, SHMEM_CTX_DEFAULT, a.pe);
        r.flags = CHECK_FETCHES;
        if (a.is_strict) note(log, (struct record){.kind = CHECK_QUIET, .context = CHECK_ALL_CONTEXTS});
        note_remote(log, r, whole(a.target, a.size));
    }
}

void enter_upc_atomic(struct upc_access a) { note_upc_access(a, a.only_reads ? CHECK_ATOMIC_LOAD : CHECK_UPDATE); }
void leave_upc_atomic(struct upc_access a) { note_upc_access(a, CHECK_OBSERVE); }

static void note_ordering(int kind, shmem_ctx_t context) {
    struct log *log = open_log(true);
    if (!log) return;
    if (context != SHMEM_CTX_DEFAULT || !gather_order(log, kind, call_code)) {
        if (context == SHMEM_CTX_DEFAULT && !has_threads) close_patches(log);
        else end_era(log); /* as no stream could run on past it */
        note_order(log, kind, context, 0), end_segment(log);
    }
    close_log();
}

void checked_fence(call_t call, shmem_ctx_t context) {
    fence(call, context);
    note_ordering(CHECK_FENCE, context);
}

/* A quiet observes what non-blocking atomics have fetched, so its record follows it. */
void checked_quiet(call_t call, shmem_ctx_t context) {
    quiet(call, context);
    note_ordering(CHECK_QUIET, context);
}

void checked_quiet_on(call_t call, shmem_ctx_t context, const int *pes, size_t count) {
    quiet_on(call, context, pes, count);
    RECORDING(log) for (size_t i = 0; i < count && context != SHMEM_CTX_INVALID; i++) note_order(log, CHECK_QUIET_ON, context, pes[i]);
}

void checked_context_destroy(call_t call, shmem_ctx_t context) {
    if (context != SHMEM_CTX_DEFAULT) checked_quiet(call, context);
    context_destroy(call, context);
}
