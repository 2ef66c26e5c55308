/* A program that has closed its standard streams finds them closed, and their numbers free. */
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>

static bool done;

/* Uses the streams all the while, as a logger would. */
static void *use_streams(void *unused) {
    while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) {
        char byte = 0;
        for (int fd = 0; fd <= 2; fd++) {
            if (read(fd, &byte, 0) != -1 || errno != EBADF) _exit(90 + fd);
            if (write(fd, &byte, 0) != -1 || errno != EBADF) _exit(93 + fd);
        }
    }
    return unused;
}

/* The argument says whether they are closed before or after init. */
BARE_SCENARIO(closed_streams) {
    static long word;
    pthread_t user;
    bool before = !strcmp(argument, "before");
    if (!before) start();
    close(0), close(1), close(2);
    EXPECT(pthread_create(&user, NULL, use_streams, NULL) == 0);
    if (before) start();
    for (int pe = 0; pe < n; pe++) shmem_long_atomic_fetch_inc(&word, pe); /* opens every link */
    pass_around(shmem_malloc(300 << 20));
    shmem_finalize();
    __atomic_store_n(&done, true, __ATOMIC_RELAXED);
    pthread_join(user, NULL);
    for (int fd = 0; fd <= 2; fd++) EXPECT(open("/dev/null", O_RDWR) == fd);
}
