/* The functions of <sanitizer/common_interface_defs.h> and <sanitizer/allocator_interface.h> that the thread sanitizer has. */
#include <dlfcn.h>
#include <execinfo.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "annotate.h"

#define UNALIGNED(bits)                                                                           \
    typedef uint##bits##_t __attribute__((aligned(1), may_alias)) unaligned##bits;                \
    ANNOTATION uint##bits##_t __sanitizer_unaligned_load##bits(const unaligned##bits *p) { return touch(p, sizeof *p, CHECK_LOAD, CODE), *p; } \
    ANNOTATION void __sanitizer_unaligned_store##bits(unaligned##bits *p, uint##bits##_t v) { touch(p, sizeof *p, CHECK_STORE, CODE), *p = v; }

UNALIGNED(16) UNALIGNED(32) UNALIGNED(64)

ANNOTATION void __sanitizer_print_stack_trace(void) {
    void *callers[CALL_STACK];
    backtrace_symbols_fd(callers, backtrace(callers, CALL_STACK), STDERR_FILENO);
}

ANNOTATION void __sanitizer_report_error_summary(const char *summary) { fprintf(stderr, "%s\n", summary); }

ANNOTATION int __sanitizer_acquire_crash_state(void) {
    static bool is_taken;
    return !__atomic_exchange_n(&is_taken, true, __ATOMIC_SEQ_CST);
}

ANNOTATION int __sanitizer_get_module_and_offset_for_pc(char *code, char *path, size_t size, uintptr_t *offset) {
    Dl_info found;
    if (!dladdr(code, &found)) return false;
    if (path) snprintf(path, size, "%s", found.dli_fname);
    if (offset) *offset = (uintptr_t)(code - (char *)found.dli_fbase);
    return true;
}

/* It gives the loader's name for an address, whatever the format. An empty string ends the list of names. */
static void symbolize(void *address, __attribute__((unused)) const char *format, char *text, size_t size) {
    Dl_info found;
    if (size == 0) return;
    text[size - 1] = 0;
    if (dladdr(address, &found) && found.dli_sname) snprintf(text, size - 1, "%s%c", found.dli_sname, 0);
    else snprintf(text, size - 1, "%p%c", address, 0);
}

ANNOTATION extern __typeof__(symbolize) __sanitizer_symbolize_pc __attribute__((alias("symbolize")));
ANNOTATION extern __typeof__(symbolize) __sanitizer_symbolize_global __attribute__((alias("symbolize")));

/* Reports come from the launcher, and never end a PE. */
NOTHING(__sanitizer_set_report_path) NOTHING(__sanitizer_set_report_fd) NOTHING(__sanitizer_get_report_path)
NOTHING(__sanitizer_set_death_callback) NOTHING(__sanitizer_sandbox_on_notify)

ANNOTATION size_t __sanitizer_get_allocated_size(void *block) { return malloc_usable_size(block); }
ANNOTATION size_t __sanitizer_get_allocated_size_fast(void *block) { return malloc_usable_size(block); }
ANNOTATION size_t __sanitizer_get_estimated_allocated_size(size_t size) { return size; }

/* The checker has no allocator of its own, to count or to hook. */
NOTHING(__sanitizer_get_current_allocated_bytes) NOTHING(__sanitizer_get_heap_size) NOTHING(__sanitizer_get_free_bytes)
NOTHING(__sanitizer_get_unmapped_bytes) NOTHING(__sanitizer_get_ownership) NOTHING(__sanitizer_get_allocated_begin)
NOTHING(__sanitizer_install_malloc_and_free_hooks) NOTHING(__sanitizer_purge_allocator)
