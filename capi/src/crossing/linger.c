/* A PE that runs its handlers declares a job.Presence, as the kernel drops that however the process ends. */
#include "crossing/linger.h"

#include <fcntl.h>

#include "base/kernel.h"
#include "base/sleep.h"
#include "base/state.h"

enum { BETWEEN_LOOKS = 10 }; /* milliseconds */

/* Returns the type that the kernel leaves in the request, or F_UNLCK if it fails. */
static short lock_control_file(int command, short type) {
    struct flock request = {.l_type = type, .l_start = PES_IN_HANDLERS, .l_len = 1};
    return KERNEL(fcntl, job.info.private_fds[0], command, &request) == 0 ? request.l_type : F_UNLCK;
}

void detain_neighbours(void) {
    if (job.info.linger) lock_control_file(F_SETLK, F_RDLCK);
}

void outstay_neighbours(int at_least) {
    lock_control_file(F_SETLK, F_UNLCK);
    sleep_for(at_least);
    uint32_t limit = __atomic_load_n(job.info.handler_time, __ATOMIC_RELAXED);
    for (uint32_t waited = 0; waited < limit && lock_control_file(F_GETLK, F_WRLCK) != F_UNLCK; waited += BETWEEN_LOOKS) sleep_for(BETWEEN_LOOKS);
}
