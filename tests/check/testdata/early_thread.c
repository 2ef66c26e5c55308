/* The first thing that the check sees of a thread is inside the program's malloc. */
#include <pthread.h>
#include <shmem.h>
#include <stdlib.h>
#include <unistd.h>

static int ends[2];

__attribute__((no_sanitize_thread)) static void *allocate_later(void *byte) { return read(ends[0], byte, 1) == 1 ? malloc(1) : NULL; }

int main(void) {
    pthread_t early;
    char byte;
    void *block;
    if (pipe(ends) || pthread_create(&early, NULL, allocate_later, &byte)) return 1;
    shmem_init();
    if (write(ends[1], "", 1) != 1 || pthread_join(early, &block) || !block) return 1;
    shmem_finalize();
}
