#include "base/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void (*fail_in_core)(call_t, const char *cause);

void fail(call_t call, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (job.phase != FORKED && !in_core && fail_in_core) fail_in_core(call, cause);
    fprintf(stderr, "shmem: PE %d: %s: %s\n", job.info.rank, call->name, cause);
    _exit(1);
}

void fail_not_running(call_t call) {
    fail(call, job.phase == FORKED      ? "called in a forked child, which is not a PE"
               : job.phase == FINALIZED ? "called after shmem_finalize"
                                        : "called before shmem_init");
}
