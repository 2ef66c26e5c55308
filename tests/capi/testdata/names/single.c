/* The functions that belong to no family. */
#include <stdlib.h>

#include "check.h"

/* Stands for a function or its twin. */
#define EARLY(name) (twin ? p##name : name)
#define API(name) (covered(twin ? "p" : "", #name), EARLY(name))

static int me, n;
static long global;

static bool is_initialized(void) {
    int initialized = -1;
    EARLY(shmem_query_initialized)(&initialized);
    return initialized;
}

void check_start(void) {
    if (is_initialized()) abort();
    EARLY(shmem_init)();
    me = shmem_my_pe(), n = shmem_n_pes();
    EXPECT(is_initialized());
    covered(twin ? "p" : "", "shmem_init");
    covered(twin ? "p" : "", "shmem_query_initialized");
}

void check_end(void) {
    API(shmem_finalize)();
    if (is_initialized()) abort();
    EARLY(start_pes)(0);
    EXPECT(is_initialized());
    covered(twin ? "p" : "", "start_pes");
    if (me == 0) API(shmem_global_exit)(0);
    shmem_barrier_all();
    abort();
}

static void check_setup(void) {
    static int total, own;
    int provided = -1, level = -1, major, minor;
    char name[SHMEM_MAX_NAME_LEN];
    EXPECT(API(shmem_init_thread)(SHMEM_THREAD_MULTIPLE, &provided) == 0 && provided == SHMEM_THREAD_MULTIPLE);
    API(shmem_query_thread)(&level);
    EXPECT(level == provided);
    shmem_finalize();
    API(shmem_pcontrol)(1, "ignored");
    EXPECT(is_initialized());

    own = 1 << API(shmem_my_pe)();
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &total, &own, 1);
    EXPECT(total == (1 << API(shmem_n_pes)()) - 1);
    EXPECT(API(_my_pe)() == me && API(_num_pes)() == n);
    EXPECT(API(shmem_pe_accessible)(n - 1) == 1 && !shmem_pe_accessible(n) && !shmem_pe_accessible(-1));
    EXPECT(API(shmem_addr_accessible)(&global, n - 1) == 1 && !shmem_addr_accessible(&level, 0) && !shmem_addr_accessible(&global, n));
    API(shmem_info_get_version)(&major, &minor);
    API(shmem_info_get_name)(name);
    EXPECT(major == 1 && minor == 6 && strcmp(name, SHMEM_VENDOR_STRING) == 0);
}

/* Checks that a block of so many longs is the same object on every PE. */
static long *symmetric(long *block, size_t count, size_t alignment) {
    EXPECT(block && (uintptr_t)block % alignment == 0);
    shmem_sync_all();
    shmem_long_p(&block[count - 1], 100 + me, (me + 1) % n);
    shmem_barrier_all();
    EXPECT(block[count - 1] == 100 + (me + n - 1) % n);
    return block;
}

static void check_heap(void *(*allocate)(size_t), void *(*align)(size_t, size_t), void *(*resize)(void *, size_t), void (*release)(void *)) {
    long *a = symmetric(allocate(24), 3, _Alignof(max_align_t)), *b = symmetric(align(1 << 16, 8), 1, 1 << 16);
    a = symmetric(resize(a, 1 << 20), 1 << 17, _Alignof(max_align_t));
    EXPECT(a[2] == 100 + (me + n - 1) % n);
    release(b);
    EXPECT(resize(a, 0) == NULL && !shmem_addr_accessible(a, me) && !shmem_addr_accessible(b, me));
    release(symmetric(resize(NULL, 8), 1, 8));
    if (me == 0) { /* none of these is a barrier */
        EXPECT(!allocate(0) && !align(64, 0) && !shmem_calloc(0, 1) && !shmem_calloc(1, 0));
        release(NULL);
    }
}

static void check_memory(void) {
    check_heap(API(shmem_malloc), API(shmem_align), API(shmem_realloc), API(shmem_free));
    check_heap(API(shmalloc), API(shmemalign), API(shrealloc), API(shfree));
    shmem_free(symmetric(API(shmem_malloc_with_hints)(40, SHMEM_MALLOC_ATOMICS_REMOTE | 1L << 40), 5, 16));
    long *block = API(shmem_calloc)(5, sizeof *block);
    EXPECT(block[0] == 0 && block[4] == 0);
    symmetric(block, 5, 16);
    EXPECT(API(shmem_ptr)(&global, me) == &global && shmem_ptr(&block, me) == NULL);
    int sharing = shmem_team_n_pes(SHMEM_TEAM_SHARED), last = shmem_team_translate_pe(SHMEM_TEAM_SHARED, sharing - 1, SHMEM_TEAM_WORLD);
    long *there = API(shmem_team_ptr)(SHMEM_TEAM_SHARED, &block[4], sharing - 1);
    EXPECT(there && there == shmem_ptr(&block[4], last) && *there == 100 + (last + n - 1) % n);
    EXPECT(!shmem_team_ptr(SHMEM_TEAM_INVALID, block, 0));
    shmem_free(block);
}

static void check_teams(void) {
    shmem_team_t evens, row, column, none = SHMEM_TEAM_WORLD;
    shmem_team_config_t config = {3};
    EXPECT(API(shmem_team_split_strided)(SHMEM_TEAM_WORLD, 0, 2, (n + 1) / 2, &config, SHMEM_TEAM_NUM_CONTEXTS, &evens) == 0);
    EXPECT((evens == SHMEM_TEAM_INVALID) == me % 2);
    EXPECT(API(shmem_team_my_pe)(evens) == (me % 2 ? -1 : me / 2) && API(shmem_team_n_pes)(evens) == (me % 2 ? -1 : (n + 1) / 2));
    for (int pe = 0; pe < n; pe++) EXPECT(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, evens) == (me % 2 || pe % 2 ? -1 : pe / 2));
    config.num_contexts = 0;
    int status = API(shmem_team_get_config)(evens, SHMEM_TEAM_NUM_CONTEXTS, &config);
    EXPECT(me % 2 ? status != 0 : status == 0 && config.num_contexts == 3);
    API(shmem_team_destroy)(evens);

    for (int length = 1; length <= n + 1; length += 2) {
        int x = length < n ? length : n, left = n - me / x * x;
        EXPECT(API(shmem_team_split_2d)(SHMEM_TEAM_WORLD, length, NULL, 0, &row, NULL, 0, &column) == 0);
        EXPECT(shmem_team_my_pe(row) == me % x && shmem_team_n_pes(row) == (left < x ? left : x));
        EXPECT(shmem_team_my_pe(column) == me / x && shmem_team_n_pes(column) == (n - me % x + x - 1) / x);
        EXPECT(API(shmem_team_translate_pe)(column, 0, SHMEM_TEAM_WORLD) == me % x);
        shmem_team_destroy(row), shmem_team_destroy(column);
    }
    for (int stride = 0; stride <= 13; stride += 13) {
        EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, n - 1, stride, 1, NULL, 0, &row) == 0);
        EXPECT(shmem_team_translate_pe(SHMEM_TEAM_WORLD, me, row) == (me == n - 1 ? 0 : -1));
        shmem_team_destroy(row);
    }
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n + 1, NULL, 0, &none) != 0 && none == SHMEM_TEAM_INVALID);
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 0, 2, NULL, 0, &none) != 0);
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_INVALID, 0, 1, 1, NULL, 0, &none) != 0);
    EXPECT(shmem_team_split_2d(SHMEM_TEAM_INVALID, 1, NULL, 0, &row, NULL, 0, &column) != 0 && column == SHMEM_TEAM_INVALID);
}

/* Starts a put that expect_put checks, once it has been completed or has been ordered before a flag. */
static long rounds, flag;

static void start_put(shmem_ctx_t ctx) {
    shmem_barrier_all();
    rounds++;
    shmem_ctx_long_put_nbi(ctx, &global, &rounds, 1, (me + 1) % n);
}

static void expect_put(shmem_ctx_t flag_ctx) {
    shmem_ctx_long_atomic_set(flag_ctx, &flag, rounds, (me + 1) % n);
    shmem_ctx_quiet(flag_ctx);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, rounds);
    EXPECT(global == rounds);
}

static void check_contexts(void) {
    const shmem_ctx_t usual = SHMEM_CTX_DEFAULT;
    shmem_ctx_t ctx, other = usual;
    shmem_team_t team;
    int next = (me + 1) % n;
    EXPECT(API(shmem_team_create_ctx)(SHMEM_TEAM_INVALID, 0, &other) != 0 && other == SHMEM_CTX_INVALID);
    EXPECT(shmem_ctx_get_team(other, &team) != 0 && team == SHMEM_TEAM_INVALID);
    shmem_ctx_fence(other), shmem_ctx_quiet(other), shmem_ctx_session_start(other, 0, NULL, 0), shmem_ctx_destroy(other);
    EXPECT(EARLY(shmem_team_create_ctx)(SHMEM_TEAM_SHARED, SHMEM_CTX_SERIALIZED, &other) == 0);
    EXPECT(API(shmem_ctx_get_team)(other, &team) == 0 && team == SHMEM_TEAM_SHARED);
    EXPECT(shmem_ctx_get_team(usual, &team) == 0 && team == SHMEM_TEAM_WORLD);
    EXPECT(API(shmem_ctx_create)(SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE, &ctx) == 0);

    start_put(usual), API(shmem_fence)(), expect_put(usual);
    start_put(usual), API(shmem_quiet)(), expect_put(ctx);
    start_put(usual), shmem_pe_quiet(NULL, 0), API(shmem_pe_quiet)(&next, 1), expect_put(ctx);
    API(shmem_ctx_session_start)(ctx, SHMEM_CTX_SESSION_BATCH, &(shmem_ctx_session_config_t){9}, SHMEM_CTX_SESSION_TOTAL_OPS);
    start_put(ctx), API(shmem_ctx_fence)(ctx), expect_put(ctx);
    API(shmem_ctx_session_stop)(ctx);
    start_put(ctx), API(shmem_ctx_quiet)(ctx), expect_put(usual);
    start_put(ctx), API(shmem_ctx_pe_quiet)(ctx, &next, 1), expect_put(usual);
    start_put(ctx), API(shmem_ctx_destroy)(ctx), expect_put(usual);
}

static void check_locks(void) {
    static long lock, count;
    void (*set_lock)(long *) = API(shmem_set_lock), (*clear_lock)(long *) = API(shmem_clear_lock);
    int (*test_lock)(long *) = API(shmem_test_lock);
    if (me == 0) set_lock(&lock);
    shmem_barrier_all();
    EXPECT(me == 0 || test_lock(&lock) == 1);
    shmem_barrier_all();
    if (me == 0) clear_lock(&lock);
    for (int i = 0; i < 20; i++) {
        if (i % 2) set_lock(&lock);
        else while (test_lock(&lock)) continue;
        shmem_long_p(&count, shmem_long_g(&count, n - 1) + 1, n - 1);
        clear_lock(&lock);
    }
    shmem_barrier_all();
    EXPECT(shmem_long_g(&count, n - 1) == 20 * n);
}

static void check_caches(void) {
    long before = global;
    API(shmem_clear_cache_inv)();
    API(shmem_set_cache_inv)();
    API(shmem_clear_cache_line_inv)(&global);
    API(shmem_set_cache_line_inv)(&before);
    API(shmem_udcflush)();
    API(shmem_udcflush_line)(NULL);
    EXPECT(global == before);
}

void check_single_functions(void) {
    check_setup();
    check_memory();
    check_teams();
    check_contexts();
    check_locks();
    check_caches();
}
