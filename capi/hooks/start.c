/* Linking the hooks is what turns the check on. */
#include "order.h"

void farside_check_start(void) { farside_hooks_find_allocator(), farside_check_enable(farside_hooks_see_threads()); }

/* It comes before any constructor that the program can have, as one may call shmem_init or start a thread. */
static __attribute__((used, section(".init_array.00001"))) void (*starts_first)(void) = farside_check_start;

/* LLVM's OpenMP looks for this. */
__attribute__((weak, visibility("default"))) void *ompt_start_tool(void) { return farside_hooks_openmp_tool; }

uintptr_t farside_hooks_new_name(void) {
    enum { FIRST = 16, NAMES = 1 << 14 };
    static unsigned last;
    return FIRST + __atomic_add_fetch(&last, 2, __ATOMIC_RELAXED) % NAMES;
}
