/* Runs the program that a seed stands for: `random SEED [race]`. It is free of races, unless one is asked for. PE 0 then prints that race's two lines.
 * All PEs draw the same numbers. A program is some phases, and each of those has cells, which it touches by a few of the means below. */
#include <pthread.h>
#include <sched.h>
#include <shmem.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef SEES_LOADS
static const bool sees_loads = true;
#else
static const bool sees_loads = false;
#endif

enum { MOST_PES = 4, REGION = 128 << 10, ROOM = 2 * REGION, ARENA = ROOM + 2 * REGION, MOST_SLOTS = 1024 };

static int me, pes;
static bool has_pointers; /* to all PEs */
static int longest_loop;
static _Alignas(64) char globals[ARENA];
static char *heap, *buffers;
static const char source[256];

static uint64_t hash(uint64_t x) {
    for (int i = 0; i < 2; i++) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15 + 1;
    return x >> 20;
}

static uint64_t state;
static int below(int limit) { return (int)(hash(state++) % (uint64_t)limit); }
#define ONE_OF(...) ((int[]){__VA_ARGS__}[below(sizeof (int[]){__VA_ARGS__} / sizeof(int))])

/* The means of touching a cell. */

struct cell {
    shmem_ctx_t context;
    char *at, *buffer;
    size_t size;
    int pe;
};

enum { WRITES = 1, DIRECT = 2, POSTED = 4, OPEN = 8, ALIGNED = 16, FETCHES = 32, ATOMIC = 64 };

#define NEAR(type) ((struct __attribute__((packed, may_alias)) { type value; } *)shmem_ptr(c.at, c.pe))->value
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")
#define MEANS(name, size, traits, ...)                                                            \
    static void name(struct cell c) { __VA_ARGS__; }                                              \
    __attribute__((constructor)) static void add_##name(void) { all_means[means_count++] = (struct means){name, size, traits, __LINE__}; }

static struct means {
    void (*touch)(struct cell);
    int size; /* or zero for any */
    int traits, line;
} all_means[32];
static int means_count;

MEANS(load1, 1, DIRECT, USE(NEAR(uint8_t)))
MEANS(load2, 2, DIRECT, USE(NEAR(uint16_t)))
MEANS(load4, 4, DIRECT, USE(NEAR(uint32_t)))
MEANS(load8, 8, DIRECT, USE(NEAR(uint64_t)))
MEANS(load16, 16, DIRECT, USE(NEAR(__int128)))
MEANS(load_word, 8, DIRECT | ALIGNED, USE(*(long *)shmem_ptr(c.at, c.pe)))
MEANS(copy_out, 0, DIRECT, memcpy(c.buffer, shmem_ptr(c.at, c.pe), c.size))
MEANS(store1, 1, DIRECT | WRITES, NEAR(uint8_t) = 1)
MEANS(store2, 2, DIRECT | WRITES, NEAR(uint16_t) = 1)
MEANS(store4, 4, DIRECT | WRITES, NEAR(uint32_t) = 1)
MEANS(store8, 8, DIRECT | WRITES, NEAR(uint64_t) = 1)
MEANS(store16, 16, DIRECT | WRITES, NEAR(__int128) = 1)
MEANS(store_word, 8, DIRECT | WRITES | ALIGNED, *(long *)shmem_ptr(c.at, c.pe) = 1)
MEANS(copy_in, 0, DIRECT | WRITES, memcpy(shmem_ptr(c.at, c.pe), source, c.size))
MEANS(g1, 1, 0, shmem_ctx_char_g(c.context, c.at, c.pe))
MEANS(g8, 8, ALIGNED, shmem_ctx_long_g(c.context, (long *)c.at, c.pe))
MEANS(get, 0, 0, shmem_ctx_getmem(c.context, c.buffer, c.at, c.size, c.pe))
MEANS(get_nbi, 0, OPEN, shmem_ctx_getmem_nbi(c.context, c.buffer, c.at, c.size, c.pe))
MEANS(p1, 1, WRITES | POSTED | OPEN, shmem_ctx_char_p(c.context, c.at, 1, c.pe))
MEANS(p4, 4, WRITES | POSTED | OPEN | ALIGNED, shmem_ctx_int_p(c.context, (int *)c.at, 1, c.pe))
MEANS(p8, 8, WRITES | POSTED | OPEN | ALIGNED, shmem_ctx_long_p(c.context, (long *)c.at, 1, c.pe))
MEANS(put, 0, WRITES | POSTED | OPEN, shmem_ctx_putmem(c.context, c.at, source, c.size, c.pe))
MEANS(put_nbi, 0, WRITES | POSTED | OPEN, shmem_ctx_putmem_nbi(c.context, c.at, source, c.size, c.pe))
MEANS(add, 8, WRITES | POSTED | OPEN | ALIGNED | ATOMIC, shmem_ctx_long_atomic_add(c.context, (long *)c.at, 1, c.pe))
MEANS(fetch_add, 8, WRITES | ALIGNED | ATOMIC | FETCHES, shmem_ctx_long_atomic_fetch_add(c.context, (long *)c.at, 1, c.pe))

/* What the PEs agree on for one phase. */
static struct phase {
    long *flags;
    char *cells;
    int size, pitch, count; /* of the cells */
    int step;               /* from one cell that is visited to the next */
    shmem_ctx_t context;
    bool has_race;
} phase;

static bool fits(const struct means *m) {
    return (!m->size || m->size == phase.size) && (!(m->traits & ALIGNED) || ((uintptr_t)phase.cells | phase.pitch) % m->size == 0);
}

static const struct means *draw_means(int wanted, int unwanted) {
    for (;;) {
        const struct means *m = &all_means[below(means_count)];
        if (fits(m) && (m->traits & wanted) == wanted && !(m->traits & unwanted)) return m;
    }
}

static const struct means *draw_means_for(int pe, int owner, int wanted, int unwanted) {
    bool is_unseen = phase.has_race && !sees_loads;
    return draw_means(wanted, unwanted | ((pe != owner && !has_pointers) || is_unseen ? DIRECT : 0));
}

static void touch(const struct means *m, int owner, int cell) {
    size_t offset = (size_t)cell * phase.pitch;
    m->touch((struct cell){phase.context, phase.cells + offset, buffers + owner * ROOM + offset, phase.size, owner});
}

/* Visits each cell once: in order, backwards, in strides or scattered. The steps are primes that divide no count. */
static int cell_at(int turn) { return phase.step < 0 ? phase.count - 1 - turn : (int)((long)turn * phase.step % phase.count); }

static void start_phase(shmem_ctx_t own_context, bool has_race) {
    enum { FLAG_BYTES = MOST_SLOTS * MOST_PES * sizeof(long) };
    char *arena = below(2) ? heap : globals, *start = arena + below(2 * REGION / 64) * 64;
    phase = (struct phase){.flags = (long *)start, .size = ONE_OF(1, 2, 4, 8, 8, 8, 16, 3, 13, 200), .has_race = has_race};
    if (has_race && !sees_loads) phase.size = ONE_OF(16, 13, 200); /* a word could be a flag */
    phase.cells = start + FLAG_BYTES + ONE_OF(0, 0, 0, 1, 4, 7);
    phase.pitch = phase.size * ONE_OF(1, 1, 2, 5);
    phase.count = ONE_OF(8, 64, longest_loop / 8, longest_loop);
    while (phase.count * phase.pitch > ROOM - FLAG_BYTES - 8) phase.count /= 2;
    phase.step = ONE_OF(1, 1, -1, 3, 17, 2654435);
    phase.context = below(4) ? SHMEM_CTX_DEFAULT : own_context;
    shmem_ctx_quiet(own_context);
    shmem_barrier_all();
    memset(phase.flags, 0, FLAG_BYTES);
    shmem_barrier_all();
}

static void tell_race(const struct means *a, const struct means *b) {
    if (me == 0) printf("%d %d\n", a->line, b->line);
}

/* The means of raising a flag, and of awaiting it. */

enum raising { BY_SET, BY_SWAP, BY_ADD, BY_SIGNAL, BY_P, BY_PUT, BY_VOLATILE_STORE, BY_C11_STORE };
enum awaiting { BY_WAIT, BY_TEST, BY_VOLATILE_LOAD, BY_C11_LOAD, BY_FETCH, BY_COMPARE_SWAP };

struct link {
    enum raising raising;
    enum awaiting awaiting;
    int home; /* of its flags */
};

static struct link draw_link(int to, bool waits) {
    struct link l = {.awaiting = waits ? BY_WAIT : below(BY_COMPARE_SWAP + 1), .home = to};
    if (l.awaiting >= BY_FETCH) l.raising = below(BY_ADD + 1), l.home = below(2) ? to : below(pes);
    else l.raising = below((has_pointers && sees_loads && phase.context == SHMEM_CTX_DEFAULT ? BY_C11_STORE : BY_PUT) + 1);
    return l;
}

static void raise_flag(struct link l, long *flag, long old, long value) {
    switch (l.raising) {
    case BY_SET: shmem_ctx_long_atomic_set(phase.context, flag, value, l.home); break;
    case BY_SWAP: shmem_ctx_long_atomic_swap(phase.context, flag, value, l.home); break;
    case BY_ADD: shmem_ctx_long_atomic_add(phase.context, flag, value - old, l.home); break;
    case BY_SIGNAL: shmem_ctx_signal_set(phase.context, (uint64_t *)flag, value, l.home); break;
    case BY_P: shmem_ctx_long_p(phase.context, flag, value, l.home); break;
    case BY_PUT: shmem_ctx_long_put(phase.context, flag, &value, 1, l.home); break;
    case BY_VOLATILE_STORE: *(volatile long *)shmem_ptr(flag, l.home) = value; break;
    case BY_C11_STORE: __atomic_store_n((long *)shmem_ptr(flag, l.home), value, __ATOMIC_RELEASE); break;
    }
}

static bool is_raised(struct link l, long *flag, long value) {
    switch (l.awaiting) {
    case BY_WAIT: return shmem_long_wait_until(flag, SHMEM_CMP_EQ, value), true;
    case BY_TEST: return shmem_long_test(flag, SHMEM_CMP_EQ, value);
    case BY_VOLATILE_LOAD: return *(volatile long *)flag == value;
    case BY_C11_LOAD: return __atomic_load_n(flag, __ATOMIC_ACQUIRE) == value;
    case BY_FETCH: return shmem_ctx_long_atomic_fetch(phase.context, flag, l.home) == value;
    default: return shmem_ctx_long_atomic_compare_swap(phase.context, flag, value, value, l.home) == value;
    }
}

static void await_flag(struct link l, long *flag, long value) {
    while (!is_raised(l, flag, value)) sched_yield();
}

/* The phases. */

/* Puts the least that must be between two accesses of a cell by one thread. */
static void separate(const struct means *first, const struct means *second) {
    if (first->traits & second->traits & POSTED) shmem_ctx_fence(phase.context);
    else if (first->traits & OPEN) shmem_ctx_quiet(phase.context);
}

/* In each round the cells of all PEs are dealt anew. */
static void deal_cells(void) {
    enum { BARRIER, SYNC, FLAGS } meeting = below(phase.has_race ? FLAGS : FLAGS + 1);
    int rounds = 1 + below(phase.count > 64 ? 4 : 40), run = ONE_OF(1, 1, 8, 1000), racy_round = phase.has_race ? below(rounds) : -1;
    struct link links[MOST_PES];
    for (int pe = 0; pe < pes; pe++) links[pe] = draw_link(pe, false);
    for (int round = 0; round < rounds; round++) {
        uint64_t deal = state++ << 24;
#define HOLDER(owner, cell) (int)(hash(deal + (cell) / run * MOST_PES + (owner)) % pes)
        const struct means *first[MOST_PES][MOST_PES], *second[MOST_PES][MOST_PES];
        for (int pe = 0; pe < pes; pe++)
            for (int owner = 0; owner < pes; owner++) {
                first[pe][owner] = draw_means_for(pe, owner, 0, round == racy_round ? FETCHES : 0);
                second[pe][owner] = round == racy_round || below(2) ? NULL : draw_means_for(pe, owner, 0, 0);
            }
        int racy_turn = -1, racy_owner = below(pes), racy_cell = below(phase.count), victim = HOLDER(racy_owner, racy_cell);
        int intruder = (victim + 1 + below(pes - 1)) % pes;
        const struct means *intrusion = draw_means_for(intruder, racy_owner, WRITES, ATOMIC);
        if (round == racy_round) racy_turn = below(phase.count), tell_race(first[victim][racy_owner], intrusion);
        for (int turn = 0; turn < phase.count; turn++) {
            if (turn == racy_turn && me == intruder) touch(intrusion, racy_owner, racy_cell);
            for (int owner = 0, cell = cell_at(turn); owner < pes; owner++) {
                if (HOLDER(owner, cell) != me) continue;
                touch(first[me][owner], owner, cell);
                if (second[me][owner]) separate(first[me][owner], second[me][owner]), touch(second[me][owner], owner, cell);
            }
        }
        if (meeting != BARRIER || phase.context != SHMEM_CTX_DEFAULT) shmem_ctx_quiet(phase.context);
        if (meeting == BARRIER) shmem_barrier_all();
        if (meeting == SYNC) shmem_sync_all();
        if (meeting != FLAGS) continue;
        long *flags = phase.flags + round * MOST_PES * MOST_PES;
        for (int pe = 0; pe < pes; pe++) raise_flag(links[pe], &flags[pe * MOST_PES + me], 0, 1);
        for (int pe = 0; pe < pes; pe++) await_flag(links[me], &flags[me * MOST_PES + pe], 1);
    }
}

/* Each of many batons goes round a ring of PEs, with the right to some cells. A ring of two is a channel with acknowledgements. */
static void pass_batons(void) {
    enum { KEPT, BY_STORE, BY_VOLATILE } resetting = below(3);
    int length = 2 + below(pes - 1), head = below(pes), owner = below(pes), place = (me - head + pes) % pes;
    int slots = ONE_OF(1, 4, 64, 64, longest_loop / 4), each = phase.has_race ? 1 : ONE_OF(0, 0, 1, 1, 4, 50);
    if (slots > phase.count && each) slots = phase.count;
    if (each * slots > phase.count) each = phase.count / slots;
    int rounds = slots < 64 ? 50 : 2 + below(longest_loop / slots);
    bool prefers_fence = below(2);
    struct link links[MOST_PES]; /* to each place */
    const struct means *means[MOST_PES];
    for (int i = 0; i < length; i++) {
        links[i] = draw_link((head + i) % pes, phase.has_race);
        means[i] = draw_means_for((head + i) % pes, owner, 0, phase.has_race ? FETCHES : 0);
    }
    const struct means *intrusion = draw_means_for((head + length - 2) % pes, owner, WRITES, ATOMIC);
    if (phase.has_race) tell_race(means[length - 1], intrusion);
    if (place >= length) return;
    int next = (place + 1) % length;
    bool resets = resetting != KEPT && links[place].home == me, next_resets = resetting != KEPT && links[next].home == (head + next) % pes;
    bool needs_only_fence = prefers_fence && means[place]->traits & POSTED && links[next].home == owner && owner == (head + next) % pes;
    for (long round = 0; round < rounds; round++)
        for (int slot = 0; slot < slots; slot++) {
            long *flags = phase.flags + slot * MOST_PES, awaited = place == 0 ? round : round + 1, raised = round + 1;
            if (awaited > 0) await_flag(links[place], &flags[place], awaited);
            if (awaited > 0 && resets && resetting == BY_STORE) flags[place] = 0;
            if (awaited > 0 && resets && resetting == BY_VOLATILE) *(volatile long *)&flags[place] = 0;
            for (int i = 0; i < each; i++) touch(means[place], owner, cell_at(slot * each + i));
            if (each && needs_only_fence) shmem_ctx_fence(phase.context);
            else if (each && means[place]->traits & OPEN) shmem_ctx_quiet(phase.context);
            else if (each && means[place]->traits & DIRECT && links[next].raising == BY_VOLATILE_STORE) shmem_fence();
            raise_flag(links[next], &flags[next], next_resets ? 0 : round, raised);
        }
    if (phase.has_race && place == length - 2) touch(intrusion, owner, cell_at(slots - 1));
}

/* A few locks guard the cells. */
static void take_locks(void) {
    enum { LIBRARY, SET, SWAP } unlocking = below(3);
    int locks = ONE_OF(1, 8), home = below(pes), owner = below(pes), turns = ONE_OF(20, 60, longest_loop / 4), each = ONE_OF(1, 3);
    const struct means *means[MOST_PES][2];
    for (int i = 0; i < 2 * pes; i++) means[i / 2][i % 2] = draw_means_for(i / 2, owner, 0, 0);
    for (int turn = 0; turn < turns; turn++) {
        int cell = (int)(hash(state + turn * MOST_PES + me) % phase.count);
        long *lock = &phase.flags[cell % locks];
        if (unlocking == LIBRARY) shmem_set_lock(lock);
        else while (shmem_ctx_long_atomic_compare_swap(phase.context, lock, 0, 1, home)) sched_yield();
        for (int i = 0; i < each; i++) {
            touch(means[me][i % 2], owner, cell);
            if (i + 1 < each) separate(means[me][i % 2], means[me][(i + 1) % 2]);
        }
        shmem_ctx_quiet(phase.context);
        if (unlocking == LIBRARY) shmem_clear_lock(lock);
        else raise_flag((struct link){.raising = unlocking == SET ? BY_SET : BY_SWAP, .home = home}, lock, 1, 0);
    }
}

/* Two threads of a PE hand cells back and forth, by atomics on private memory. The first frees a parcel once it is back. */
static struct hand_over {
    struct parcel {
        long is_sent, is_back;
    } *parcels[MOST_SLOTS];
    const struct means *means[2];
    int slots, owner;
} hand_over;

static void touch_to_the_end(const struct means *m, int slot) {
    touch(m, hand_over.owner, cell_at(slot));
    if (m->traits & OPEN) shmem_ctx_quiet(phase.context);
}

static void *return_parcels(void *unused) {
    for (int slot = 0; slot < hand_over.slots; slot++) {
        struct parcel *p = hand_over.parcels[slot];
        while (!__atomic_load_n(&p->is_sent, __ATOMIC_ACQUIRE)) sched_yield();
        touch_to_the_end(hand_over.means[1], slot);
        __atomic_store_n(&p->is_back, 1, __ATOMIC_RELEASE);
    }
    return unused;
}

static void send_parcels(void) {
    int shift = below(pes), unwanted = shift && !has_pointers ? DIRECT : 0;
    hand_over.slots = phase.count < MOST_SLOTS ? phase.count : MOST_SLOTS, hand_over.owner = (me + shift) % pes;
    for (int i = 0; i < 2; i++) hand_over.means[i] = draw_means(0, unwanted);
    for (int slot = 0; slot < hand_over.slots; slot++) hand_over.parcels[slot] = calloc(1, sizeof(struct parcel));
    int ahead = ONE_OF(8, 100, MOST_SLOTS);
    pthread_t other;
    pthread_create(&other, NULL, return_parcels, NULL);
    for (int slot = 0, back = -ahead; back < hand_over.slots; slot++, back++) {
        if (slot < hand_over.slots) {
            touch_to_the_end(hand_over.means[0], slot);
            __atomic_store_n(&hand_over.parcels[slot]->is_sent, 1, __ATOMIC_RELEASE);
        }
        if (back < 0) continue;
        while (!__atomic_load_n(&hand_over.parcels[back]->is_back, __ATOMIC_ACQUIRE)) sched_yield();
        free(hand_over.parcels[back]);
        if (back % 2) touch_to_the_end(hand_over.means[0], back);
    }
    pthread_join(other, NULL);
}

int main(int argc, char **argv) {
    int provided;
    shmem_ctx_t context;
    shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
    shmem_ctx_create(0, &context);
    me = shmem_my_pe(), pes = shmem_n_pes(), state = hash(strtoull(argv[1], NULL, 10)) << 16;
    heap = shmem_align(64, ARENA), buffers = malloc(MOST_PES * ROOM);
    has_pointers = true;
    for (int pe = 0; pe < pes; pe++) has_pointers &= shmem_ptr(heap, pe) && shmem_ptr(globals, pe);
    longest_loop = has_pointers ? 4 * MOST_SLOTS : 256; /* as a round trip over a network is slow */
    bool uses_threads = below(4) == 0; /* which changes how fences are recorded */
    int phases = 6, racy_phase = argc > 2 ? below(phases) : -1;
    for (int i = 0; i < phases; i++) {
        void (*const kinds[])(void) = {deal_cells, pass_batons, pass_batons, deal_cells, pass_batons, take_locks, send_parcels};
        start_phase(context, i == racy_phase);
        /* With calls alone, a PE is taken to have seen every flag, so a baton hides a race. */
        kinds[below(i == racy_phase ? 1 + sees_loads : 6 + uses_threads)]();
    }
    shmem_ctx_destroy(context);
    shmem_finalize();
    return 0;
}
