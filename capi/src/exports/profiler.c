/* Keeping a profiler's view whole. A program that has inlined calls comes here for each of their names, when it is loaded. */
#include "base/state.h"

__attribute__((visibility("default"))) void shmemx_compare_twins(const void *function, const void *twin) {
    if (function != twin) OBSERVERS.profiler = true;
}
