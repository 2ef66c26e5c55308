#include "base/state.h"

struct job job;
THREAD_LOCAL bool in_core;

/* The kernel finds a semaphore by its place in the file, so it cannot be in the bss. */
__attribute__((section(".probes"))) union observers observers;
