#include "bridge.h"

/* Package cshared gives it to each thread that Go's runtime starts. */
__attribute__((visibility("hidden"))) const char runtime_thread_name[] = CORE_THREAD_NAME;
