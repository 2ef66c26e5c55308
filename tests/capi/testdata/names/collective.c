#include "check.h"

static int world_pe(int member) {
    return function->takes_set ? given.PE_start + (member << given.logPE_stride) : shmem_team_translate_pe(given.team, member, SHMEM_TEAM_WORLD);
}

static void call(struct arguments *a) {
    int result = 0;
    a->result = &result;
    function->call(a);
    EXPECT(result == 0);
}

/* A barrier completes a put. A sync only publishes a store. */
static void check_meeting(void) {
    uint64_t *word = memory->signals;
    struct arguments a = given;
    if (rank < 0) return;
    if (op_has("barrier")) shmem_uint64_p(word, (uint64_t)sent(NEXT, 0), world_pe(NEXT));
    else *word = (uint64_t)sent(rank, 0);
    call(&a);
    int owner = op_has("barrier") ? rank : NEXT;
    EXPECT(shmem_uint64_g(word, world_pe(owner)) == (uint64_t)sent(owner, 0));
}

static enum operation op; /* of the reduction being checked */

/* Small enough for floating-point sums and products to be exact, in any order. */
static int64_t term(int from, size_t i) {
    int64_t bits = sent(from, i);
    if (op == ADD) return bits % 1000;
    if (op == MULTIPLY) return bits % 2 ? bits % 2 : -2;
    if (op == AND || op == OR) {
        int64_t sparse = bits & sent(from, i + 100) & sent(from, i + 200);
        return op == AND ? ~sparse : sparse;
    }
    return bits;
}

static void expect_reduced(void *dest, size_t i) {
    int terms = op_has("inscan") ? rank + 1 : op_has("exscan") ? rank : size;
    element want, next;
    set(&want, 0, terms > 0 ? term(0, i) : 0);
    for (int from = 1; from < terms; from++) {
        set(&next, 0, term(from, i));
        function->type->fold(op, &want, &next);
    }
    EXPECT(function->type->equal(at(dest, i), &want));
}

/* Says what lands at index i of dest, counted from the element before it. */
static int64_t moved_to(const struct arguments *a, size_t count, size_t i) {
    size_t k = (i - 1) / (size_t)a->dst;
    if (i == 0 || (i - 1) % (size_t)a->dst) return untouched(rank, i);
    if (op_is("broadcast")) return k < count && !(function->takes_set && rank == a->PE_root) ? sent(a->PE_root, 1 + k) : untouched(rank, i);
    bool uneven = op_is("collect") && count;
    for (int from = 0; from < size; from++) {
        size_t brought = uneven ? (count + (size_t)from) % 4 : count;
        if (k < brought) return sent(from, 1 + (op_has("alltoall") ? (size_t)a->sst * ((size_t)rank * count + k) : k));
        k -= brought;
    }
    return untouched(rank, i);
}

static void check_data(size_t count, bool in_place) {
    bool reduces = op_has("_"), strided = op_is("alltoalls");
    size_t length = 2 + (reduces || op_is("broadcast") ? count : (size_t)size * (strided ? 3 * count : count + 3));
    void *dest = memory->dest, *source = in_place ? dest : memory->source;
    struct arguments a = given;
    a.dest = count ? at(dest, 1) : NULL, a.source = count ? at(source, 1) : NULL;
    a.nelems = a.nreduce = op_is("collect") && count ? (count + (size_t)rank) % 4 : count;
    a.dst = strided ? 2 : 1, a.sst = strided ? 3 : 1, a.PE_root = size / 2;
    prepare(dest, memory->source, length);
    for (size_t i = 1; reduces && i <= count; i++) set(source, i, term(rank, i));
    shmem_sync_all();
    if (rank < 0) return;
    call(&a);
    for (size_t i = 0; i < length; i++) {
        if (reduces && i >= 1 && i <= count) expect_reduced(dest, i);
        else EXPECT(holds(dest, i, reduces ? untouched(rank, i) : moved_to(&a, count, i)));
    }
}

void check_collective(void) {
    if (op_has("barrier") || op_has("sync")) {
        shmem_sync_all();
        check_meeting();
        shmem_sync_all();
        return;
    }
    op = op_has("sum") ? ADD : op_has("prod") ? MULTIPLY : op_has("min") ? MINIMUM : op_has("max") ? MAXIMUM
         : op_has("and") ? AND : op_has("xor") ? XOR : OR;
    bool one_copy = op_has("_") || op_is("broadcast");
    check_data(sent(0, 0) % 4 ? 2 : 0, false);
    check_data(one_copy ? 131 : 5, op_has("_") && sent(0, 1) < 0);
}
