#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Set once Go's side answers a refused mapping with a line, which names the PE. */
__attribute__((visibility("hidden"))) extern bool runtime_explains_shortage;

/* Ends the process with a line that names the limit which forbade such a thread. */
__attribute__((visibility("hidden"), noreturn)) void stop_for_want_of_a_thread(const pthread_attr_t *);
