/* UPC's atomic domains, over the atomics of rma.h. */
#include "check/checked_rma.h"
#include "crossing/entry.h"
#include "exports/export.h"
#include "exports/upc_pointer.h"
#include "upc_generated.h"

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

/* A domain's handle holds its serial number, type and operations. It is equal on
 * all PEs, and is live while the entry for its serial number holds it. */
enum { TYPE_SHIFT = 16, SERIAL_SHIFT = 24, DOMAIN_ENTRIES = 1 << 16 };
static uintptr_t domains[DOMAIN_ENTRIES], last_serial;

INLINE uintptr_t *domain_entry(uintptr_t domain) { return &domains[(domain >> SERIAL_SHIFT) % DOMAIN_ENTRIES]; }
INLINE upc_type_t type_of(uintptr_t domain) { return (uint8_t)(domain >> TYPE_SHIFT); }
INLINE upc_op_t ops_of(uintptr_t domain) { return (uint16_t)domain; }

INLINE uintptr_t live_domain(call_t call, const upc_atomicdomain_t *handle) {
    uintptr_t domain = (uintptr_t)handle;
    require_pointer(call, handle, "domain");
    if (UNLIKELY(__atomic_load_n(domain_entry(domain), __ATOMIC_RELAXED) != domain))
        fail(call, "%p is not a domain: it was freed, or never made", (const void *)handle);
    return domain;
}

static const struct upc_type *row_of(call_t call, upc_type_t type) {
    if (type < 1 || type >= COUNT(upc_types)) fail(call, "%d is not a type", type);
    return &upc_types[type];
}

/* Returns the first operation of a set. */
INLINE const struct upc_operation *first_of(call_t call, upc_op_t ops) {
    if (UNLIKELY(ops <= 0 || ops >> COUNT(upc_operations))) fail(call, "%d is not an operation or a set of them", ops);
    return &upc_operations[__builtin_ctz((unsigned)ops)];
}

upc_atomicdomain_t *upc_all_atomicdomain_alloc(upc_type_t type, upc_op_t ops, upc_atomichint_t hints) {
    DESCRIBE(upc_all_atomicdomain_alloc, sizeof(int), 0);
    if (MUST_DIVERT()) {
        NOTE_ORIGIN();
        BEGIN(upc_all_atomicdomain_alloc, TRACE_COLLECTIVE, TRACE_NONE, TRACE_NONE, false);
        upc_atomicdomain_t *domain = upc_all_atomicdomain_alloc(type, ops, hints);
        END();
        return domain;
    }
    const struct group *world = group_of(call, SHMEM_TEAM_WORLD);
    const struct upc_type *row = row_of(call, type);
    upc_op_t invalid = ops & ~row->atomic_ops;
    if (ops == 0) fail(call, "the set of operations is empty");
    if (invalid) fail(call, "%s is not an atomic operation on %s", first_of(call, invalid)->name, row->name);
    if (hints & ~(UPC_ATOMIC_HINT_LATENCY | UPC_ATOMIC_HINT_THROUGHPUT)) fail(call, "%d is not a hint", hints);

    int own[] = {type, ops, hints}, first[COUNT(own)];
    CORE(broadcast(call, world->id, first, own, sizeof own, 0));
    if (memcmp(own, first, sizeof own) != 0)
        fail(call, "arguments differ: (%s, %#x, %d) here, (%s, %#x, %d) on PE 0", row->name, ops, hints, row_of(call, first[0])->name,
             first[1], first[2]);

    for (int tries = 0; tries < DOMAIN_ENTRIES; tries++) {
        uintptr_t domain = ++last_serial << SERIAL_SHIFT | (uintptr_t)type << TYPE_SHIFT | (uintptr_t)ops;
        if (*domain_entry(domain)) continue;
        __atomic_store_n(domain_entry(domain), domain, __ATOMIC_RELAXED);
        return (upc_atomicdomain_t *)domain;
    }
    fail(call, "%d domains are live, which is the limit", DOMAIN_ENTRIES);
}

void upc_all_atomicdomain_free(upc_atomicdomain_t *domain) {
    DESCRIBE(upc_all_atomicdomain_free, 0, 0);
    if (domain) __atomic_store_n(domain_entry(live_domain(call, domain)), 0, __ATOMIC_RELAXED);
}

int upc_atomic_isfast(upc_type_t type, upc_op_t ops, const void *addr, int pe) {
    DESCRIBE(upc_atomic_isfast, 0, 0);
    return locate(call, "addr", addr, 1, pe, READ).direct && ops && !(ops & ~row_of(call, type)->fast_ops);
}

#define COMBINE(name, type)                                                                       \
    static uint64_t name(upc_op_t op, uint64_t old, uint64_t first, uint64_t second) {            \
        type t = VALUE(type, old), a = VALUE(type, first);                                        \
        switch (op) {                                                                             \
        case UPC_CSWAP: return t == a ? second : old;                                             \
        case UPC_MIN: return t < a ? old : first;                                                 \
        case UPC_MAX: return t > a ? old : first;                                                 \
        case UPC_ADD: t += a; break;                                                              \
        case UPC_SUB: t -= a; break;                                                              \
        case UPC_INC: t += 1; break;                                                              \
        case UPC_DEC: t -= 1; break;                                                              \
        default: t *= a;                                                                          \
        }                                                                                         \
        return BITS(t);                                                                           \
    }

COMBINE(combine_float, float)
COMBINE(combine_double, double)

/* Returns the target's next bits, for an operation that no instruction does. */
INLINE uint64_t combine(upc_type_t type, size_t size, upc_op_t op, uint64_t old, uint64_t a, uint64_t b) {
    if (type == UPC_PTS) return location_of_pointer(old) == location_of_pointer(a) ? b : old;
    if (upc_types[type].is_float) return size == 4 ? combine_float(op, old, a, b) : combine_double(op, old, a, b);
    if (op == UPC_MULT) return old * a;
    /* With its sign inverted, a signed number compares as an unsigned one. */
    uint64_t sign = (uint64_t)upc_types[type].is_signed << (8 * size - 1);
    return ((old ^ sign) < (a ^ sign)) == (op == UPC_MIN) ? old : a;
}

/* Has another host do an operation that no instruction does, in one round trip. */
static uint64_t perform_far(call_t call, upc_type_t type, upc_op_t op, void *target, int pe, uint64_t a) {
    bool is_float = upc_types[type].is_float, is_signed = upc_types[type].is_signed;
    int far_op = op == UPC_MULT  ? (is_float ? ATOMIC_MUL_FLOAT : ATOMIC_MUL)
                 : op == UPC_MIN ? (is_float ? ATOMIC_MIN_FLOAT : is_signed ? ATOMIC_MIN_SIGNED : ATOMIC_MIN_UNSIGNED)
                 : op == UPC_MAX ? (is_float ? ATOMIC_MAX_FLOAT : is_signed ? ATOMIC_MAX_SIGNED : ATOMIC_MAX_UNSIGNED)
                                 : ATOMIC_ADD_FLOAT;
    uint64_t minus_zero = UINT64_C(1) << (8 * call->size - 1); /* to which any number adds up to itself */
    if (far_op == ATOMIC_ADD_FLOAT) a = combine(type, call->size, op, minus_zero, a, 0);
    return fetch_slowly(target, a, 0, pe, call, far_op, SHMEM_CTX_DEFAULT);
}

/* Every step waits for the old value, which keeps a PE's accesses to one target in order. */
INLINE uint64_t perform(call_t call, upc_type_t type, upc_op_t op, void *target, int pe, uint64_t a, uint64_t b) {
#define FETCH(atomic_op, operand, expected) fetch(call, SHMEM_CTX_DEFAULT, target, atomic_op, operand, expected, pe)
    if (op == UPC_GET) return FETCH(ATOMIC_LOAD, 0, 0);
    if (op == UPC_SET) return FETCH(ATOMIC_SWAP, a, 0);
    if (type != UPC_PTS && !upc_types[type].is_float) {
        switch (op) {
        case UPC_ADD: return FETCH(ATOMIC_ADD, a, 0);
        case UPC_SUB: return FETCH(ATOMIC_ADD, -a, 0);
        case UPC_INC: return FETCH(ATOMIC_ADD, 1, 0);
        case UPC_DEC: return FETCH(ATOMIC_ADD, UINT64_MAX, 0);
        case UPC_AND: return FETCH(ATOMIC_AND, a, 0);
        case UPC_OR: return FETCH(ATOMIC_OR, a, 0);
        case UPC_XOR: return FETCH(ATOMIC_XOR, a, 0);
        case UPC_CSWAP: return FETCH(ATOMIC_COMPARE_SWAP, b, a);
        }
    }
    if (UNLIKELY(!DIRECT.all_direct) && op != UPC_CSWAP && !locate(call, "dest", target, call->size, pe, WRITE).direct)
        return perform_far(call, type, op, target, pe, a);
    /* Where the expected bits would be swapped, to try them saves a round trip. */
    bool tries = op == UPC_CSWAP && combine(type, call->size, op, a, a, b) != a;
    for (uint64_t old = tries ? a : FETCH(ATOMIC_LOAD, 0, 0), found;; old = found) {
        uint64_t next = combine(type, call->size, op, old, a, b);
        if (next == old || (found = FETCH(ATOMIC_COMPARE_SWAP, next, old)) == old) return old;
    }
#undef FETCH
}

INLINE void complete_all(call_t call) {
    enum { ALL_CONTEXTS = -1 };
    require_running(call);
    if (LIKELY(DIRECT.all_direct)) shmemx_full_fence();
    else CORE(quiet(call, (uint32_t)ALL_CONTEXTS));
}

INLINE uint64_t operand_at(call_t call, const struct upc_operation *operation, int number, const void *operand) {
    uint64_t bits = 0;
    if (UNLIKELY((number <= operation->operands) != (operand != NULL)))
        fail(call, "operand%d must %sbe NULL for %s", number, operand ? "" : "not ", operation->name);
    if (operand) memcpy(&bits, operand, call->size);
    return bits;
}

INLINE void operate(call_t call, bool strict, uintptr_t domain, void *fetch_ptr, upc_op_t op, void *target, int pe, const void *operand1,
                    const void *operand2) {
    const struct upc_operation *operation = first_of(call, op);
    if (UNLIKELY(op & (op - 1))) fail(call, "%#x is a set of operations, not one", op);
    if (UNLIKELY(!(op & ops_of(domain)))) fail(call, "%s is not one of the domain's operations", operation->name);
    if (op == UPC_GET) require_pointer(call, fetch_ptr, "fetch_ptr");
    uint64_t a = operand_at(call, operation, 1, operand1), b = operand_at(call, operation, 2, operand2);
    if (strict) complete_all(call);
    uint64_t old = perform(call, type_of(domain), op, target, pe, a, b);
    if (strict) complete_all(call);
    if (fetch_ptr) memcpy(fetch_ptr, &old, call->size);
}

#define ENTRY(name, strict)                                                                       \
    void name(upc_atomicdomain_t *handle, void *fetch_ptr, upc_op_t op, void *target, int pe, const void *operand1, \
              const void *operand2) {                                                             \
        DESCRIBE(name, 8, 0);                                                                     \
        uintptr_t domain = live_domain(call, handle);                                             \
        if (MUST_DIVERT()) {                                                                      \
            NOTE_ORIGIN();                                                                        \
            BEGIN(name, TRACE_ATOMIC, target_of(SHMEM_CTX_DEFAULT, pe), upc_types[type_of(domain)].size, true); \
            struct upc_access access = {target, upc_types[type_of(domain)].size, pe, op == UPC_GET, strict}; \
            enter_upc_atomic(access);                                                             \
            name(handle, fetch_ptr, op, target, pe, operand1, operand2);                          \
            leave_upc_atomic(access);                                                             \
            return END();                                                                         \
        }                                                                                         \
        if (upc_types[type_of(domain)].size == 8) {                                               \
            operate(call, strict, domain, fetch_ptr, op, target, pe, operand1, operand2);         \
        } else {                                                                                  \
            DESCRIBE(name, 4, 0);                                                                 \
            operate(call, strict, domain, fetch_ptr, op, target, pe, operand1, operand2);         \
        }                                                                                         \
    }

ENTRY(upc_atomic_relaxed, false)
ENTRY(upc_atomic_strict, true)
