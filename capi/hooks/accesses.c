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

void __tsan_func_entry(void *caller) {
    struct hooked_thread *t = farside_check_thread;
    t->callers[t->depth++ % CALL_STACK] = (uintptr_t)caller;
    t->caller_hash += hash_of((uintptr_t)caller);
}

/* A stale caller would be named for a call from code that is not checked. */
void __tsan_func_exit(void) {
    struct hooked_thread *t = farside_check_thread;
    uintptr_t *caller = &t->callers[--t->depth % CALL_STACK];
    t->caller_hash -= hash_of(*caller), *caller = 0;
}

void __tsan_init(void) {}
