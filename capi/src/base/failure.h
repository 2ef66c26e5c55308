/* Checks that every call makes, and ending the job when one fails. */
#ifndef FARSIDE_FAILURE_H
#define FARSIDE_FAILURE_H

#include "base/state.h"

#pragma GCC visibility push(hidden)

/* Ends the job with a line that names this PE, the call and the cause. */
__attribute__((noreturn, cold, format(printf, 2, 3))) void fail(call_t, const char *format, ...);
__attribute__((noreturn, cold)) void fail_not_running(call_t);

INLINE void require_running(call_t call) {
    if (UNLIKELY(job.phase != RUNNING)) fail_not_running(call);
}

INLINE void require_pe(call_t call, int pe) {
    if (UNLIKELY((unsigned)pe >= (unsigned)job.info.size)) fail(call, "PE %d is outside a job of %d PEs", pe, job.info.size);
}

/* Returns the bytes in count of the call's elements. */
INLINE size_t bytes_of(call_t call, size_t count) {
    size_t bytes;
    if (UNLIKELY(__builtin_mul_overflow(count, call->size, &bytes)))
        fail(call, "%zu elements of %u bytes overflow", count, call->size);
    return bytes;
}

INLINE void require_pointer(call_t call, const void *pointer, const char *name) {
    if (UNLIKELY(!pointer)) fail(call, "%s is NULL", name);
}

/* A hook for job/loader.c. It has the core end the job, so that one line is printed, not one for each PE. */
extern void (*fail_in_core)(call_t, const char *cause);

#pragma GCC visibility pop

#endif
