/* The fast path of every hook for a load or a store. */
#ifndef FARSIDE_TOUCH_H
#define FARSIDE_TOUCH_H

#include "check/hooks.h"

/* Where the program called the enclosing hook. */
#define CODE ((uintptr_t)__builtin_return_address(0))

static inline __attribute__((always_inline)) void touch(const volatile void *pointer, size_t size, int kind, uintptr_t code) {
    uintptr_t address = (uintptr_t)pointer;
    if (__builtin_expect(watch_at(address) == UNWATCHED, 1)) return;
    struct hooked_thread *t = farside_check_thread;
    if (!try_gather(t, accessor_at(t, code, kind), address, size, false)) farside_check_access(address, size, kind, code);
}

static inline __attribute__((always_inline)) void publish(const volatile void *pointer, size_t size, int kind, uintptr_t code) {
    uintptr_t address = (uintptr_t)pointer;
    if (watch_at(address) == UNWATCHED) return;
    struct hooked_thread *t = farside_check_thread;
    if (!try_gather(t, accessor_at(t, code, kind), address, size, false)) farside_check_publish(address, size, kind, code);
}

#endif
