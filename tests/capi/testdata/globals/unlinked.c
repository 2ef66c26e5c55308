/* Each of two PEs loads the library while a thread counts in a global. */
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static atomic_long counted = 1;
static atomic_bool stop;
char ballast[4 << 20];

static void *count(void *total) {
    while (!stop) counted++, ++*(long *)total;
    return NULL;
}

int main(int argc, char **argv) {
    long total = 1;
    pthread_t thread;
    memset(ballast, 1, sizeof ballast);
    assert(argc == 2 && !dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) && pthread_create(&thread, NULL, count, &total) == 0);
    while (counted == 1) usleep(100);
    void *library = dlopen(argv[1], RTLD_NOW);
    assert(library);
    ((void (*)(void))dlsym(library, "shmem_init"))();
    stop = 1;
    assert(pthread_join(thread, NULL) == 0 && counted == total);
    ((void (*)(char *, char, int))dlsym(library, "shmem_char_p"))(ballast, 2, 1 - ((int (*)(void))dlsym(library, "shmem_my_pe"))());
    ((void (*)(void))dlsym(library, "shmem_barrier_all"))();
    assert(ballast[0] == 2 && ballast[1] == 1);
    ((void (*)(void))dlsym(library, "shmem_finalize"))();
}
