/* Waits and tests, under each comparison, on values whose order depends on the type's sign. */
#include "check.h"

enum { COUNT = 6 };

static bool compares(int cmp, const void *a, const void *b) {
    element least;
    memcpy(&least, a, function->type->size);
    function->type->fold(MINIMUM, &least, b);
    bool equal = function->type->equal(a, b), less = !equal && function->type->equal(&least, a);
    return cmp == SHMEM_CMP_EQ ? equal : cmp == SHMEM_CMP_NE ? !equal : cmp == SHMEM_CMP_LT ? less
           : cmp == SHMEM_CMP_LE ? less || equal : cmp == SHMEM_CMP_GT ? !less && !equal : !less;
}

static bool is_scalar(void) { return !op_has("_all") && !op_has("_any") && !op_has("_some"); }

/* Calls the function, unless it would wait for ever, and checks its answer. */
static void check_answer(struct arguments *a) {
    size_t included = 0, matching = 0, indices[COUNT + 1], found = 0;
    bool matches[COUNT] = {false};
    int truth = -1;
    for (size_t i = 0; i < a->nelems; i++) {
        if (a->status && a->status[i]) continue;
        included++;
        matching += matches[i] = compares(a->cmp, at(a->ivars, i), op_has("vector") ? at(a->cmp_values, i) : a->cmp_value);
    }
    bool wants_all = is_scalar() || op_has("_all");
    if (op_has("wait") && included > 0 && matching < (wants_all ? included : 1)) return;
    memset(indices, 0xff, sizeof indices);
    a->indices = indices, a->result = wants_all ? (void *)&truth : &found;
    function->call(a);
    if (wants_all) {
        EXPECT(op_has("wait") || truth == (matching == included));
    } else if (op_has("_some")) {
        EXPECT(found == matching && indices[found] == SIZE_MAX);
        for (size_t i = 0; i < found; i++) {
            EXPECT(indices[i] < COUNT && matches[indices[i]]);
            matches[indices[i]] = false;
        }
    } else if (matching == 0) {
        EXPECT(found == SIZE_MAX);
    } else { /* every match is reported in time */
        bool reported[COUNT] = {false};
        for (int tries = 0; matching > 0; tries++, function->call(a)) {
            EXPECT(tries < 1000 && found < COUNT && matches[found]);
            matching -= !reported[found];
            reported[found] = true;
        }
    }
}

/* The previous PE supplies the one value that the call is after. */
static void check_waking(struct arguments a) {
    element value;
    size_t index = SIZE_MAX, found = SIZE_MAX;
    int truth = 0;
    a.status = NULL, a.nelems = 1, a.indices = &index, a.result = is_scalar() || op_has("_all") ? (void *)&truth : &found;
    a.cmp = SHMEM_CMP_NE, a.cmp_value = a.cmp_values = &value;
    set(&value, 0, ~sent(PREVIOUS, 0));
    set(a.ivars, 0, ~sent(PREVIOUS, 0));
    shmem_sync_all();
    switch (function->type->size) {
    case 2: shmem_int16_p(a.ivars, (int16_t)sent(rank, 0), NEXT); break;
    case 4: shmem_int32_atomic_set(a.ivars, (int32_t)sent(rank, 0), NEXT); break;
    default: shmem_int64_atomic_set(a.ivars, sent(rank, 0), NEXT);
    }
    shmem_quiet();
    do function->call(&a);
    while (op_has("test") && !truth && found != (op_has("_some") ? 1 : 0));
    EXPECT(holds(a.ivars, 0, sent(PREVIOUS, 0)));
}

void check_wait(void) {
    static const int comparisons[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT, SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};
    const int64_t top_bit = (int64_t)(UINT64_MAX << (8 * function->type->size - 1)), values[] = {-1, 0, 1 + rank, top_bit, ~top_bit};
    element wanted[COUNT];
    int status[COUNT];
    struct arguments a = {.ivar = at(memory->dest, 1), .ivars = at(memory->dest, 1), .cmp_value = wanted, .cmp_values = wanted};
    for (size_t trial = (size_t)rank; trial < 90; trial += (size_t)size) {
        a.cmp = op_is("wait") ? SHMEM_CMP_NE : comparisons[trial % 6];
        a.nelems = is_scalar() ? 1 : trial % (COUNT + 1);
        a.status = is_scalar() || trial % 5 == 0 ? NULL : status;
        for (size_t i = 0; i < COUNT; i++) {
            uint64_t choice = (uint64_t)sent(rank, trial * COUNT + i) >> 8;
            set(a.ivars, i, values[choice % 5]);
            set(wanted, i, values[choice / 5 % 5]);
            status[i] = choice / 25 % 3 ? 0 : -2;
        }
        check_answer(&a);
    }
    check_waking(a);
}
