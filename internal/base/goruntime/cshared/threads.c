/* Names each thread that Go's runtime starts, which is how the library tells
 * them from the program's. The linker sends the runtime's calls of pthread_create here. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "refusals.h"

extern const char runtime_thread_name[];

/* In nanoseconds. Without it the runtime's monitor takes a core from some PE every 20 microseconds. */
static const unsigned long timer_slack = 5000000;

struct start {
    void *(*function)(void *);
    void *argument;
};

static void *start_named(void *allocated) {
    struct start start = *(struct start *)allocated;
    free(allocated);
    prctl(PR_SET_NAME, runtime_thread_name);
    prctl(PR_SET_TIMERSLACK, timer_slack);
    return start.function(start.argument);
}

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

__attribute__((visibility("hidden"))) int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                                                void *(*function)(void *), void *argument) {
    struct start *start = malloc(sizeof *start);
    if (start) *start = (struct start){function, argument};
    /* A thread that has just ended still counts for a moment. */
    for (int tries = 0; start && tries < 20; tries++, usleep(10000)) {
        int error = __real_pthread_create(thread, attributes, start_named, start);
        if (error == EAGAIN) continue;
        if (error) free(start);
        return error;
    }
    stop_for_want_of_a_thread(attributes);
}
