/* How the hooks tell the checker what orders a PE's threads. */
#ifndef FARSIDE_ORDER_H
#define FARSIDE_ORDER_H

#include "touch.h"

/* All that a thread did before it releases an object happens before what another does after it has acquired that. */
#define RELEASE(object) farside_check_order(CHECK_RELEASE, (uintptr_t)(object))
#define ACQUIRE(object) farside_check_order(CHECK_ACQUIRE, (uintptr_t)(object))
/* These enclose a barrier. */
#define ARRIVE(object) farside_check_order(CHECK_ARRIVE, (uintptr_t)(object))
#define LEAVE(object) farside_check_order(CHECK_LEAVE, (uintptr_t)(object))

/* The program may have its own. */
#define STANDS_IN __attribute__((weak, visibility("default")))

/* Is the function that a stand-in hides, or NULL. */
#define NEXT(name)                                                                                \
    ({                                                                                            \
        static void *next;                                                                        \
        if (!__atomic_load_n(&next, __ATOMIC_RELAXED)) __atomic_store_n(&next, farside_hooks_find_next(#name), __ATOMIC_RELAXED); \
        (__typeof__(&name))next;                                                                  \
    })
void *farside_hooks_find_next(const char *name);

/* Objects with no address have small numbers. Every task of OpenMP releases FINISHED_TASKS, and all who wait for tasks acquire it. */
enum { FINISHED_TASKS = 1, ORDERED_LOOPS, UNNAMED_CRITICAL, ATOMIC_SECTIONS };

/* Returns an even number for an object, as has the one after it. They come round again, which only adds order. */
uintptr_t farside_hooks_new_name(void);
/* Reports whether the hooks come before the C library's functions, which they do not in a library that is loaded late. */
bool farside_hooks_see_threads(void);
/* Comes before any thread is hooked. */
void farside_hooks_find_allocator(void);
extern void *farside_hooks_openmp_tool[];

#endif
