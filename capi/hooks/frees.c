/* Stand-ins for what gives private memory back. Its next user need not be ordered after its last. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "order.h"

static void *library_of(void *function) {
    Dl_info found;
    return function && dladdr(function, &found) ? found.dli_fbase : NULL;
}

/* Whether malloc_usable_size knows the blocks that the next free, and the next operator delete, take. The C library's would misread another allocator's. */
static bool measures_free, measures_delete;

void _ZdlPv(void *);

void farside_hooks_find_allocator(void) {
    void *measurer = library_of(malloc_usable_size);
    measures_free = measurer == library_of(NEXT(free));
    measures_delete = measurer == library_of(NEXT(_ZdlPv));
}

static void forget(bool is_measured, void *memory, uintptr_t code) {
    if (is_measured && memory && farside_check_follows(code)) farside_check_forget((uintptr_t)memory, malloc_usable_size(memory), code);
}

STANDS_IN void free(void *memory) {
    static __thread volatile bool is_looking_up __attribute__((tls_model("initial-exec")));
    if (is_looking_up) return; /* dlsym frees its last error */
    is_looking_up = true;
    void (*next)(void *) = NEXT(free);
    is_looking_up = false;
    forget(measures_free, memory, CODE);
    next(memory);
}

STANDS_IN void *realloc(void *memory, size_t size) { return forget(measures_free, memory, CODE), NEXT(realloc)(memory, size); }

STANDS_IN int munmap(void *memory, size_t size) {
    if (farside_check_follows(CODE)) farside_check_forget((uintptr_t)memory, size, CODE);
    return NEXT(munmap)(memory, size);
}

/* C++'s operator delete calls free, but that of jemalloc or tcmalloc does not. These hide the forms that libstdc++.a would give, and so do the same as those if there is no next. */
#define DELETE(name, by_default, parameters, ...)                                                 \
    STANDS_IN void name parameters {                                                              \
        static bool is_last;                                                                      \
        if (is_last || !NEXT(name)) return is_last = true, by_default;                            \
        forget(measures_delete, p, CODE);                                                         \
        NEXT(name)(__VA_ARGS__);                                                                  \
    }

/* In these names, l is for one object and a for an array. A size, an alignment or both may follow. */
DELETE(_ZdlPv, free(p), (void *p), p)
DELETE(_ZdaPv, _ZdlPv(p), (void *p), p)
DELETE(_ZdlPvm, _ZdlPv(p), (void *p, size_t size), p, size)
DELETE(_ZdaPvm, _ZdaPv(p), (void *p, size_t size), p, size)
DELETE(_ZdlPvSt11align_val_t, free(p), (void *p, size_t alignment), p, alignment)
DELETE(_ZdaPvSt11align_val_t, _ZdlPvSt11align_val_t(p, alignment), (void *p, size_t alignment), p, alignment)
DELETE(_ZdlPvmSt11align_val_t, _ZdlPvSt11align_val_t(p, alignment), (void *p, size_t size, size_t alignment), p, size, alignment)
DELETE(_ZdaPvmSt11align_val_t, _ZdaPvSt11align_val_t(p, alignment), (void *p, size_t size, size_t alignment), p, size, alignment)
