/* Sets fork handlers, and only then loads the library that argv[1] names. They must act on their own process's globals. */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int prepared, in_parent, in_child;
static volatile char sparse[512 << 20];

static void prepare(void) { prepared++; }
static void parent(void) { in_parent++; }
static void child(void) { in_child++; }

int main(int argc, char **argv) {
    assert(pthread_atfork(prepare, parent, child) == 0);
    sparse[1 << 20] = 1;
    void *library = dlopen(argv[1], RTLD_NOW);
    assert(library);
    sparse[2 << 20] = 2;
    for (int forks = 1, status; forks <= 2; forks++) {
        if (fork() == 0) _exit(prepared == forks && in_parent == forks - 1 && in_child == 1 ? 0 : 1);
        assert(wait(&status) > 0 && status == 0 && prepared == forks && in_parent == forks && in_child == 0);
    }
    sparse[3 << 20] = 3;
    if (argc > 2) closefrom(3);
    ((void (*)(void))dlsym(library, "shmem_init"))();
    char (*get)(volatile char *, int) = dlsym(library, "shmem_char_g");
    for (int i = 0; i <= 3; i++) assert(get(&sparse[i << 20], 0) == i);
    struct rusage usage;
    assert(getrusage(RUSAGE_SELF, &usage) == 0 && (usage.ru_maxrss < 100 << 10 || argc > 2)); /* a host with swap reads all of it then */
    ((void (*)(void))dlsym(library, "shmem_finalize"))();
}
