/* What the compilers' thread instrumentation calls for loads, stores and functions. */
#include "touch.h"

#define HOOKS(prefix, size)                                                                                  \
    void __tsan_##prefix##read##size(void *p) { touch(p, size, CHECK_LOAD, CODE); }                          \
    void __tsan_##prefix##write##size(void *p) { touch(p, size, CHECK_STORE, CODE); }                        \
    void __tsan_##prefix##read_write##size(void *p) { touch(p, size, CHECK_STORE, CODE); }                   \
    void __tsan_##prefix##volatile_read##size(void *p) { touch(p, size, CHECK_VOLATILE_LOAD, CODE); }        \
    void __tsan_##prefix##volatile_write##size(void *p) { publish(p, size, CHECK_STORE, CODE); }
#define OF_SIZE(size) HOOKS(, size) HOOKS(unaligned_, size)

OF_SIZE(1) OF_SIZE(2) OF_SIZE(4) OF_SIZE(8) OF_SIZE(16)

void __tsan_read_range(void *p, size_t size) { touch(p, size, CHECK_LOAD, CODE); }
void __tsan_write_range(void *p, size_t size) { touch(p, size, CHECK_STORE, CODE); }
void __tsan_vptr_read(void **p) { touch(p, sizeof *p, CHECK_LOAD, CODE); }

void __tsan_vptr_update(void **p, void *value) {
    if (*p != value) touch(p, sizeof *p, CHECK_STORE, CODE);
}

static uintptr_t hash_of(uintptr_t caller) { return caller * 0xd6e8feb86659fd93; }

static uint16_t *count_of(struct call_stack *s, uintptr_t caller) { return &s->counts[hash_of(caller) / (UINTPTR_MAX / CALLER_COUNTS + 1)]; }

void __tsan_func_entry(void *from) {
    struct call_stack *s = &farside_check_thread->stack;
    uintptr_t caller = (uintptr_t)from;
    s->callers[s->depth++ % CALL_STACK] = caller;
    s->hash += (*count_of(s, caller))++ == 0 ? hash_of(caller) : 0;
}

/* A stale caller would be named for a call from code that is not checked. */
void __tsan_func_exit(void) {
    struct call_stack *s = &farside_check_thread->stack;
    uintptr_t *place = &s->callers[--s->depth % CALL_STACK], caller = *place;
    *place = 0;
    if (caller) s->hash -= --*count_of(s, caller) == 0 ? hash_of(caller) : 0;
}

void __tsan_init(void) {}
