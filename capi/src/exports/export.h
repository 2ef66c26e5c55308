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
#define DIVERT(function, observed, arguments)                                                     \
    extern __attribute__((visibility("hidden"))) __typeof__(function) observed;                   \
    if (MUST_DIVERT()) return NOTE_ORIGIN(), observed arguments
#define DIVERT_FOR_GOOD(function, observed, arguments)                                            \
    extern __attribute__((visibility("hidden"))) __typeof__(function) observed;                   \
    if (MUST_DIVERT()) NOTE_ORIGIN(), observed arguments

/* Is DIVERT, by way of a counted twin. That uses COUNT_OR_DIVERT, and then does the call. */
#define DIVERT_TO_COUNT(counted, arguments) if (MUST_DIVERT()) return counted arguments
#define COUNTED_TWIN __attribute__((noinline)) static
#define COUNT_OR_DIVERT(function, observed, arguments, category, target, bytes)                   \
    extern __attribute__((visibility("hidden"))) __typeof__(function) observed;                   \
    if (UNLIKELY(!count_quickly(ORIGIN(call), category, target, (int64_t)(bytes)))) return NOTE_ORIGIN(), observed arguments

/* The standard's name is weak, so that a profiler can define it and call the other. */
#define ALSO_AS(function, twin) extern __typeof__(twin) function __attribute__((weak, alias(#twin)))

#endif
