/* Knowing a call's site without unwinding the stack.
 *
 * The first call from a return address and a stack pointer unwinds, and notes the words of the stack in which
 * its callers' return addresses lie. A later one only compares those words. */
#ifndef FARSIDE_PATHS_H
#define FARSIDE_PATHS_H

#include "base/state.h"
#include "observe/call_name.h"

#pragma GCC visibility push(hidden)

enum { CALLERS = SITE_FRAMES - 1, PATH_BUCKETS = 1024, MOST_PATHS = 8192 };

/* Where an entry point was called from. Another binding's call has only its name, as the function. */
struct origin {
    const void *function;
    uintptr_t code, stack;
};

#define ORIGIN(call) ((struct origin){call, (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()})

struct path {
    struct path *next;
    struct origin origin;
    struct {
        const uintptr_t *slot; /* that of code itself, if the stack has no such caller */
        uintptr_t code;
    } callers[CALLERS];
    struct tally *tally; /* NULL unless the job is profiled */
    uint32_t site;
};

/* Those of one thread. All zero is empty. */
struct paths {
    struct path *buckets[PATH_BUCKETS];
    const struct path *by_callers[PATH_BUCKETS]; /* the last with each hash of its return addresses */
    size_t used;
    struct path all[MOST_PATHS];
};

INLINE struct path **bucket_of(struct paths *paths, struct origin origin) {
    return &paths->buckets[(origin.code ? origin.code ^ origin.stack : (uintptr_t)origin.function / 16) % PATH_BUCKETS];
}

/* Each comparison shows that the next slot is on the stack. */
INLINE bool is_path_of(const struct path *path, struct origin origin) {
    _Static_assert(CALLERS == 3, "this compares them all");
    return LIKELY(path->origin.code == origin.code) && LIKELY(path->origin.stack == origin.stack) && LIKELY(path->origin.function == origin.function) &&
           LIKELY(*path->callers[0].slot == path->callers[0].code) && LIKELY(*path->callers[1].slot == path->callers[1].code) &&
           LIKELY(*path->callers[2].slot == path->callers[2].code);
}

/* Returns NULL for a path that is new. One that it finds comes first in its bucket from then on. */
struct path *known_path(struct paths *, struct origin);

/* Adds the path of the call in progress, with a tally in a book unless that is zero. It returns NULL if memory has run out. */
struct path *learn_path(struct paths *, struct origin, struct call_name, int category, uintptr_t book);

#pragma GCC visibility pop

#endif
