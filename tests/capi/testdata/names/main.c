/* Usage: names plain|twin|inlined|c11|c++. PE 0 prints each name that has been checked. */
#include <stdio.h>

#include "check.h"

bool twin;
const struct function *function;
struct symmetric *memory;
struct arguments given;
int rank, size;

static struct symmetric globals;
static uint64_t checks;

void failed(const char *file, int line, const char *condition) {
    fprintf(stderr, "PE %d: %s on %s: %s:%d: %s\n", shmem_my_pe(), function ? function->name : "a single function",
            memory == &globals ? "globals" : "the heap", file, line, condition);
    shmem_global_exit(1);
}

void covered(const char *prefix, const char *name) {
    if (shmem_my_pe() == 0) printf("%s%s\n", prefix, name);
}

bool holds(void *array, size_t i, int64_t value) {
    element want;
    set(&want, 0, value);
    return function->type->equal(at(array, i), &want);
}

int64_t sent(int from, size_t i) {
    uint64_t x = (checks << 32 | (uint64_t)from << 20 | i) * 0x9e3779b97f4a7c15;
    return (int64_t)((x ^ x >> 29) * 0xbf58476d1ce4e5b9 ^ x >> 40);
}

int64_t untouched(int on, size_t i) { return sent(MAX_PES + 1 + on, i); }

void prepare(void *dest, void *source, size_t count) {
    EXPECT(count <= ELEMENTS);
    for (size_t i = 0; i < count; i++) set(dest, i, untouched(rank, i)), set(source, i, sent(rank, i));
}

/* Runs a check on all PEs in order, or else on them in reverse or on every other one. */
static void check_on(struct symmetric *where, bool in_order, shmem_team_t reversed, shmem_ctx_t on_reversed) {
    int me = shmem_my_pe(), n = shmem_n_pes();
    memory = where, rank = me, size = n, checks++;
    given = (struct arguments){.ctx = SHMEM_CTX_DEFAULT, .team = SHMEM_TEAM_WORLD, .PE_size = n, .pSync = where->sync, .pWrk = where->work};
    if (!in_order && function->takes_set) {
        given.PE_start = n > 1, given.logPE_stride = 1, given.PE_size = size = n > 1 ? n / 2 : 1;
        rank = me % 2 == given.PE_start ? me / 2 : -1;
    } else if (!in_order && (function->takes_ctx || function->check == check_collective)) {
        given.team = reversed, given.ctx = on_reversed, rank = n - 1 - me;
    }
    function->check();
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    const struct function *list = !strcmp(argv[1], "c11") ? c11_functions : !strcmp(argv[1], "c++") ? cxx_functions : named_functions;
    twin = !strcmp(argv[1], "twin");
    check_start();
    int n = shmem_n_pes();
    EXPECT(n <= MAX_PES);
    shmem_team_t reversed;
    shmem_ctx_t on_reversed;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, n - 1, -1, n, &(shmem_team_config_t){1}, SHMEM_TEAM_NUM_CONTEXTS, &reversed) == 0);
    EXPECT(shmem_team_create_ctx(reversed, 0, &on_reversed) == 0);
    struct symmetric *heap = shmem_calloc(1, sizeof *heap);
    for (function = list; function->name; function++) {
        /* Where PEs far outnumber cores, each function gets one kind of memory, and its twin the other. */
        bool on_heap = (function - list + twin) % 2, in_order = n < 8 ? twin : (function - list) % 3 == 0;
        if (n < 8 || on_heap) check_on(heap, in_order, reversed, on_reversed);
        if (n < 8 || !on_heap) check_on(&globals, !in_order, reversed, on_reversed);
        covered(twin ? "p" : "", function->name);
    }
    function = NULL;
    if (list == named_functions) check_single_functions();
    check_end();
}
