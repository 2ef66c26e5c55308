/* As sys.HoldClosedStreams, which cannot cover the start of Go's runtime. The core uses this one too. */
#include "base/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holders;
static bool held[STDERR_FILENO + 1];

void hold_closed_streams(void) {
    int saved = errno, fd;
    pthread_mutex_lock(&lock);
    holders++;
    while ((fd = open("/", O_PATH | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO) held[fd] = true;
    if (fd >= 0) close(fd);
    pthread_mutex_unlock(&lock);
    errno = saved;
}

/* The program may have put a file of its own there meanwhile. */
static bool is_placeholder(int fd) {
    int flags = fcntl(fd, F_GETFL);
    return flags >= 0 && flags & O_PATH;
}

void release_closed_streams(void) {
    int saved = errno;
    pthread_mutex_lock(&lock);
    holders--;
    for (int fd = 0; holders == 0 && fd <= STDERR_FILENO; fd++) {
        if (held[fd] && is_placeholder(fd)) close(fd);
        held[fd] = false;
    }
    pthread_mutex_unlock(&lock);
    errno = saved;
}
