#include "calls/rma.h"

#include "crossing/entry.h"

/* Checks a transfer of nothing, for which no address matters. */
static bool is_empty(call_t call, size_t count, struct route route) {
    if (count > 0) return false;
    require_running(call);
    require_pe(call, route.pe);
    return true;
}

/* A process pays a page fault for each page of a peer's that it first writes, but only one for a run of them that it first reads. */
__attribute__((noinline)) static void copy_run(char *dest, const void *source, size_t bytes) {
    for (size_t i = 0; i < bytes; i += FAULT_AROUND) (void)*(volatile char *)(dest + i);
    (void)*(volatile char *)(dest + bytes - 1);
    memmove(dest, source, bytes);
}

INLINE void copy_to_peer(void *dest, const void *source, size_t bytes) {
    if (bytes >= FAULT_AROUND / 4) copy_run(dest, source, bytes);
    else copy(dest, source, bytes);
}

static void put_slowly(void *dest, const void *source, size_t count, int pe, call_t call, shmem_ctx_t context, enum completion when) {
    if (count <= OUTBOX_LARGEST && post_put(dest, source, count * call->size, pe_through(context, pe))) return;
    struct route route = route_to(call, context, pe);
    if (is_empty(call, count, route)) return;
    size_t bytes = bytes_of(call, count);
    struct location location = locate(call, "dest", dest, bytes, route.pe, WRITE);
    require_pointer(call, source, "source");
    if (location.direct) copy_to_peer(location.at, source, bytes);
    else CORE(put(call, target_at(location, route), source, bytes, when == LATER));
}

static void get_slowly(void *dest, const void *source, size_t count, int pe, call_t call, shmem_ctx_t context, enum completion when) {
    if (when == LATER && count <= OUTBOX_LARGEST && post_get(dest, source, count * call->size, pe_through(context, pe))) return;
    struct route route = route_to(call, context, pe);
    if (is_empty(call, count, route)) return;
    size_t bytes = bytes_of(call, count);
    struct location location = locate(call, "source", source, bytes, route.pe, READ);
    require_pointer(call, dest, "dest");
    if (location.direct) copy(dest, location.at, bytes);
    else CORE(get(call, target_at(location, route), dest, bytes, when == LATER));
}

INLINE bool reach_all(call_t call, shmem_ctx_t context, const void *remote, const void *local, size_t count, int pe, size_t *bytes,
                      char **at) {
    return LIKELY(local && !__builtin_mul_overflow(count, call->size, bytes)) && reach(remote, *bytes, pe_through(context, pe), at);
}

#define TRANSFER(name, remote, local, move, to, from, slowly, when)                               \
    void name(void *dest, const void *source, size_t count, int pe, call_t call, shmem_ctx_t context) { \
        char *at;                                                                                 \
        size_t bytes;                                                                             \
        if (reach_all(call, context, remote, local, count, pe, &bytes, &at)) move(to, from, bytes); \
        else slowly(dest, source, count, pe, call, context, when);                                \
    }

TRANSFER(put, dest, source, copy_to_peer, at, source, put_slowly, NOW)
TRANSFER(put_later, dest, source, copy_to_peer, at, source, put_slowly, LATER)
TRANSFER(get, source, dest, copy, dest, at, get_slowly, NOW)
TRANSFER(get_later, source, dest, copy, dest, at, get_slowly, LATER)

void put_bits_slowly(void *dest, uint64_t bits, int pe, call_t call, shmem_ctx_t context) {
    if (call->size == 8 && post_put(dest, &bits, 8, pe_through(context, pe))) return;
    put_slowly(dest, &(uint64_t){bits}, 1, pe, call, context, NOW);
}

uint64_t get_bits_slowly(const void *source, int pe, call_t call, shmem_ctx_t context) {
    uint64_t bits = 0;
    get_slowly(&bits, source, 1, pe, call, context, NOW);
    return bits;
}

static struct location locate_word(call_t call, const char *name, const void *address, size_t width, int pe, enum access access) {
    struct location location = locate(call, name, address, width, pe, access);
    require_aligned(call, name, address, width);
    return location;
}

static void perform(call_t call, struct location location, struct route route, size_t width, struct atomic_op a, void *result,
                    enum completion when) {
    if (location.direct) {
        uint64_t old = shmemx_apply(DIRECT_PATH, location.at, width, route.pe, a.op, a.operand, a.expected);
        if (result) copy(result, &old, width);
    } else {
        CORE(atomic(call, target_at(location, route), (int)width, a, result, when == LATER));
    }
}

static void atomic_slowly(call_t call, shmem_ctx_t context, void *result, const void *address, size_t width, struct atomic_op a, int pe,
                   enum completion when) {
    struct route route = route_to(call, context, pe);
    bool loads = a.op == ATOMIC_LOAD;
    perform(call, locate_word(call, loads ? "source" : "dest", address, width, route.pe, loads ? READ : WRITE), route, width, a, result, when);
}

uint64_t fetch_slowly(const void *address, uint64_t operand, uint64_t expected, int pe, call_t call, int op, shmem_ctx_t context) {
    uint64_t old = 0;
    atomic_slowly(call, context, &old, address, call->size, (struct atomic_op){operand, expected, op}, pe, NOW);
    return old;
}

void update_slowly(void *address, uint64_t operand, int pe, call_t call, int op, shmem_ctx_t context) {
    struct atomic_op a = {operand, 0, op};
    if (!post_atomic(address, call->size, a, NULL, pe_through(context, pe))) atomic_slowly(call, context, NULL, address, call->size, a, pe, NOW);
}

void fetch_later_slowly(call_t call, shmem_ctx_t context, void *result, const void *address, int op, uint64_t operand, uint64_t expected,
                        int pe) {
    require_pointer(call, result, "fetch");
    struct atomic_op a = {operand, expected, op};
    if (!post_atomic(address, call->size, a, result, pe_through(context, pe))) atomic_slowly(call, context, result, address, call->size, a, pe, LATER);
}

__attribute__((noinline)) static void put_signal_slowly(call_t call, shmem_ctx_t context, void *dest, const void *source, size_t count,
                                                        uint64_t *signal, uint64_t value, int op, int pe, enum completion when) {
    struct route route = route_to(call, context, pe);
    struct location location = locate_word(call, "sig_addr", signal, sizeof *signal, route.pe, WRITE);
    if (op != SHMEM_SIGNAL_SET && op != SHMEM_SIGNAL_ADD) fail(call, "%d is not a signal operation", op);
    struct atomic_op update = {value, 0, op == SHMEM_SIGNAL_SET ? ATOMIC_SWAP : ATOMIC_ADD};
    if (location.direct) {
        put_slowly(dest, source, count, pe, call, context, when);
        perform(call, location, route, sizeof *signal, update, NULL, NOW);
        return;
    }
    size_t bytes = bytes_of(call, count);
    struct location data = bytes > 0 ? locate(call, "dest", dest, bytes, route.pe, WRITE) : location;
    if (bytes > 0) require_pointer(call, source, "source");
    if (post_put(dest, source, bytes, route.pe)) { /* links keep their order */
        if (!post_atomic(signal, sizeof *signal, update, NULL, route.pe)) perform(call, location, route, sizeof *signal, update, NULL, NOW);
        return;
    }
    CORE(put_signal(call, target_at(data, route), source, bytes, when == LATER, location.ref, update));
}

void put_signal(call_t call, shmem_ctx_t context, void *dest, const void *source, size_t count, uint64_t *signal, uint64_t value, int op,
                int pe, enum completion when) {
    char *data, *flag;
    size_t bytes;
    int target = pe_through(context, pe);
    if ((op == SHMEM_SIGNAL_SET || op == SHMEM_SIGNAL_ADD) && reach_word(signal, sizeof *signal, target, &flag) &&
        reach_all(call, SHMEM_CTX_DEFAULT, dest, source, count, target, &bytes, &data)) {
        copy(data, source, bytes);
        shmemx_apply(DIRECT_PATH, flag, sizeof *signal, target, op == SHMEM_SIGNAL_SET ? ATOMIC_SWAP : ATOMIC_ADD, value, 0);
    } else {
        put_signal_slowly(call, context, dest, source, count, signal, value, op, pe, when);
    }
}
