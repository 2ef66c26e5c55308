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

static void drop_frame(struct call_stack *s, struct frame *f) {
    s->active[f->place] = 0;
    s->hash -= hash_of(f->caller);
    *f = (struct frame){0}; /* a stale caller would be named for a call from code that is not checked */
}

void __tsan_func_entry(void *caller) {
    struct call_stack *s = &farside_check_thread->stack;
    uint32_t function = (uint32_t)CODE, place = function / 8 % ACTIVE_FUNCTIONS | 1, found = s->active[place];
    /* The search has an end, as threads with no log may leave their shared stack in any state. */
    for (int i = 0; __builtin_expect(found && found != function, 0) && i < CALL_STACK; i++) found = s->active[place = (place + 2) % ACTIVE_FUNCTIONS];
    if (found == function) {
        s->frames[s->depth % CALL_STACK].repeats++;
        return;
    }
    struct frame *top = &s->frames[++s->depth % CALL_STACK];
    if (__builtin_expect(top->caller != 0, 0)) drop_frame(s, top); /* the ring is full */
    s->active[place] = function;
    *top = (struct frame){(uintptr_t)caller, 0, place};
    s->hash += hash_of((uintptr_t)caller);
}

void __tsan_func_exit(void) {
    struct call_stack *s = &farside_check_thread->stack;
    struct frame *top = &s->frames[s->depth % CALL_STACK];
    if (top->repeats) top->repeats--;
    else drop_frame(s, top), s->depth--;
}

void __tsan_init(void) {}
