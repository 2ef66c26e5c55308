/* A library whose constructor starts a thread, as OpenBLAS does. It counts in a global of the program's. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

extern atomic_long counted;
extern char ballast[4 << 20];
static atomic_bool stop;
static atomic_long total;
static pthread_t counter;

static void *count(void *unused) {
    for (; !stop; total++) counted++;
    return unused;
}

__attribute__((constructor)) static void start_counting(void) {
    memset(ballast, 1, sizeof ballast);
    assert(pthread_create(&counter, NULL, count, NULL) == 0);
    while (total == 0) usleep(100);
}

long stop_counting(void) {
    stop = 1;
    assert(pthread_join(counter, NULL) == 0);
    return total;
}
