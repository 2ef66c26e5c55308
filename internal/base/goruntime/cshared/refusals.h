#pragma once

#include <pthread.h>

/* Ends the process with a line that names the limit which forbade such a thread. */
__attribute__((visibility("hidden"), noreturn)) void stop_for_want_of_a_thread(const pthread_attr_t *);
