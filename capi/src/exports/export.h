/* What the generated entry points are made of. */
#ifndef FARSIDE_EXPORT_H
#define FARSIDE_EXPORT_H

#include <limits.h>
#include <pshmem.h>

#include "calls/allocate.h"
#include "calls/collective.h"
#include "calls/lock.h"
#include "calls/reduce.h"
#include "calls/rma.h"
#include "calls/strided.h"
#include "calls/wait.h"
#include "check/checked.h"
#include "check/small_calls.h"
#include "job/lifecycle.h"
#include "job/loader.h"
#include "observe/observe.h"
#include "observe/probe.h"
#include "teams/active_set.h"

#define TYPE_CHAR (CHAR_MIN < 0 ? TYPE_INT8 : TYPE_UINT8)

/* Describes the enclosing function, as `call`. */
#define DESCRIBE(function, element_size, element_type)                                            \
    static const struct call description = {element_size, element_type, sizeof #function - 1, #function}; \
    call_t call = &description

#define NOTE_ORIGIN() (origin = ORIGIN(call), call_code = origin.code)

/* Leaves the enclosing function for its observed twin, if anyone observes. */
#define DIVERT_IF(condition, function, observed, arguments)                                       \
    extern __attribute__((visibility("hidden"))) __typeof__(function) observed;                   \
    if (condition) return NOTE_ORIGIN(), observed arguments
#define DIVERT(...) DIVERT_IF(MUST_DIVERT(), __VA_ARGS__)
/* Only probes see a query. But the name that a binding has given it must not pass to the next call. */
#define DIVERT_QUERY(...) DIVERT_IF(MUST_DIVERT() && (OBSERVERS.probes || (OBSERVERS.check && renames_calls)), __VA_ARGS__)
#define DIVERT_FOR_GOOD(function, observed, arguments)                                            \
    extern __attribute__((visibility("hidden"))) __typeof__(function) observed;                   \
    if (MUST_DIVERT()) NOTE_ORIGIN(), observed arguments

/* Is DIVERT after some LEAVE_IFs, each of which leaves for a quicker twin. */
#define DIVERT_UNLESS(leavings, function, observed, arguments)                                    \
    uint64_t gate = __atomic_load_n(&DIRECT.gate.word, __ATOMIC_RELAXED);                         \
    leavings DIVERT_IF(UNLIKELY(gate & NEED_TWINS) && LACKS_PASS(), function, observed, arguments)
#define LEAVE_IF(suffices, function, twin, arguments)                                             \
    extern __attribute__((visibility("hidden"))) __typeof__(function) twin;                       \
    if (UNLIKELY(gate & NEED_TWINS) && suffices(gate)) return twin arguments;

/* Is DIVERT, but leaves for a counted twin if only a profile observes. That has COUNT_OR_DIVERT, and then does the call. */
#define DIVERT_OR_COUNT(function, observed, arguments, counted) DIVERT_UNLESS(LEAVE_IF(is_only_profiled, function, counted, arguments), function, observed, arguments)
#define COUNT_OR_DIVERT(function, observed, arguments, count, category, target, bytes)            \
    DIVERT_IF(UNLIKELY(!count(ORIGIN(call), category, target, (int64_t)(bytes))) && LACKS_PASS(), function, observed, arguments)

/* Is DIVERT_OR_COUNT, but leaves for a gathered twin if only the check observes. That has GATHER_OR_DIVERT, and then does the call. */
#define DIVERT_OR_GATHER(function, observed, arguments, counted, gathered)                        \
    DIVERT_UNLESS(LEAVE_IF(is_only_profiled, function, counted, arguments) LEAVE_IF(is_only_checked, function, gathered, arguments), function, observed, arguments)
#define GATHER_OR_DIVERT(function, observed, arguments, gathers, ...)                             \
    DIVERT_IF(UNLIKELY(!gathers((uintptr_t)__builtin_return_address(0), __VA_ARGS__)), function, observed, arguments)

/* The standard's name is weak, so that a profiler can define it and call the other. */
#define ALSO_AS(function, twin) extern __typeof__(twin) function __attribute__((weak, alias(#twin)))

#endif
