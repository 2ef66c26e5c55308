/* What Go cannot do by itself: call through a pointer, or use a macro. */
#pragma once

#include <sched.h>
#include <stdio.h>

#include "../src/base/bridge.h"
#include "../src/base/stdio_list.h"

extern char **environ;

static inline const char *environment_at(size_t i) { return environ ? environ[i] : NULL; }

static inline void flush_standard_streams(void) {
    fflush(stdout);
    fflush(stderr);
}

static inline bool call_add_arena(hooks_t hooks, int index, char *all, size_t stride, size_t file_offset) {
    return hooks->add_arena(index, all, stride, file_offset);
}

static inline void call_drop_arena(hooks_t hooks, int index) { hooks->drop_arena(index); }

static inline void call_sleep(hooks_t hooks, uint32_t *word, uint32_t seen, int64_t nanoseconds) {
    hooks->sleep(word, seen, nanoseconds);
}

static inline bool call_alone(hooks_t hooks) { return hooks->alone(); }

static inline void call_action(void (*action)(void)) { action(); }

static inline void call_with_status(void (*action)(int), int status) { action(status); }

static inline bool call_predicate(predicate_t ready, void *argument) { return ready(argument); }

static inline struct unmet call_describer(describer_t describe, void *argument) { return describe(argument); }

/* The addresses are numbers, so that Go does not check them as its own pointers. */
static inline void call_fold(fold_t fold, int op, uintptr_t result, uintptr_t a, uintptr_t b, size_t bytes) {
    fold(op, (void *)result, (const void *)a, (const void *)b, bytes);
}
