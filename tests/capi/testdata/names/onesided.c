/* Each PE acts on the next, and then checks what the previous one did. */
#include "check.h"

enum { LENGTH = 24 };

static struct arguments on_next(element *result) {
    struct arguments a = given;
    a.pe = NEXT, a.result = result;
    return a;
}

static void complete(void) {
    shmem_ctx_quiet(function->takes_ctx ? given.ctx : SHMEM_CTX_DEFAULT);
    shmem_sync_all();
}

void check_rma(void) {
    element local[LENGTH], result;
    bool gets = op_has("get") || op_is("g"), single = op_is("p") || op_is("g"), strided = function->op[0] == 'i';
    void *dest = gets ? local : memory->dest, *source = gets ? memory->source : local;
    struct arguments a = on_next(&result);
    a.bsize = op_has("ib") ? 2 : 1;
    a.nblocks = a.nelems = single ? 1 : 5;
    a.dst = strided ? 3 : 1, a.sst = strided ? 4 : 1;
    a.dest = at(dest, 1), a.value = a.source = at(source, 2);
    if (op_is("g")) a.result = a.dest;
    a.sig_addr = &memory->signals[1], a.signal = (uint64_t)sent(rank, 0) | 1;
    a.sig_op = sent(0, 0) < 0 ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD;
    memory->signals[0] = memory->signals[1] = memory->signals[2] = 6;
    prepare(dest, source, LENGTH);
    shmem_sync_all();

    if (!single) { /* of nothing, with a signal that changes nothing */
        struct arguments empty = a;
        empty.dest = empty.source = NULL, empty.nelems = empty.nblocks = 0, empty.signal = a.sig_op == SHMEM_SIGNAL_SET ? 6 : 0;
        function->call(&empty);
        shmem_ctx_fence(function->takes_ctx ? given.ctx : SHMEM_CTX_DEFAULT);
    }
    function->call(&a);
    if (op_has("signal")) {
        uint64_t want = ((uint64_t)sent(PREVIOUS, 0) | 1) + (a.sig_op == SHMEM_SIGNAL_ADD ? 6 : 0);
        EXPECT(shmem_signal_wait_until(a.sig_addr, SHMEM_CMP_NE, 6) == want);
        EXPECT(memory->signals[0] == 6 && memory->signals[2] == 6);
    } else if (!gets || op_has("nbi")) {
        if (!gets && !op_has("nbi")) set(source, 2, 0); /* it may be reused at once */
        complete();
    }
    for (size_t i = 0; i < LENGTH; i++) {
        size_t block = (i - 1) / (size_t)a.dst, within = (i - 1) % (size_t)a.dst;
        bool moved = i > 0 && block < a.nblocks && within < a.bsize;
        EXPECT(holds(dest, i, moved ? sent(gets ? NEXT : PREVIOUS, 2 + block * (size_t)a.sst + within) : untouched(rank, i)));
    }
    if (gets || op_has("signal")) complete();
}

/* Applies the function's operation, by the PE of that rank, to a word. */
static void apply(element *word, int by) {
    element operand;
    set(&operand, 0, op_has("inc") ? 1 : sent(by, 1));
    if (op_has("inc") || op_has("add")) function->type->fold(ADD, word, &operand);
    else if (op_has("and")) function->type->fold(AND, word, &operand);
    else if (op_has("xor")) function->type->fold(XOR, word, &operand);
    else if (op_has("or")) function->type->fold(OR, word, &operand);
    else if (op_has("set") || op_has("swap")) *word = operand;
}

void check_atomic(void) {
    element operands[3], result, cond, want;
    bool compares = op_has("compare") || op_is("cswap");
    bool fetches = op_has("fetch") || op_has("swap") || op_is("finc") || op_is("fadd");
    struct arguments a = on_next(&result);
    prepare(memory->dest, operands, 3);
    a.sig_addr = a.dest = a.source = at(memory->dest, 1), a.value = at(operands, 1), a.cond = &cond, a.fetch = &result;
    a.signal = (uint64_t)sent(rank, 1);
    shmem_sync_all();

    for (int misses = compares; misses >= 0; misses--) {
        set(&cond, 0, untouched(NEXT, 1) ^ misses);
        set(&result, 0, ~untouched(NEXT, 1));
        function->call(&a);
        if (op_has("nbi")) shmem_ctx_quiet(a.ctx);
        EXPECT(!fetches || holds(&result, 0, untouched(NEXT, 1)));
    }
    complete();
    set(&want, 0, untouched(rank, 1));
    apply(&want, PREVIOUS);
    EXPECT(function->type->equal(at(memory->dest, 1), &want));
    EXPECT(holds(memory->dest, 0, untouched(rank, 0)) && holds(memory->dest, 2, untouched(rank, 2)));
}

static void check_signal_read(void) {
    uint64_t before = (uint64_t)sent(rank, 0) >> 1, result;
    struct arguments a = {.sig_addr = &memory->signals[1], .cmp = SHMEM_CMP_GT, .cmp_value = &before, .result = &result};
    *a.sig_addr = before;
    shmem_sync_all();
    shmem_signal_add(a.sig_addr, UINT64_C(1) << 63, NEXT);
    if (op_is("signal_fetch")) complete();
    function->call(&a);
    EXPECT(result == before + (UINT64_C(1) << 63));
    complete();
}

void check_signal(void) {
    if (op_has("put")) check_rma();
    else if (op_is("signal_set") || op_is("signal_add")) check_atomic();
    else check_signal_read();
}
