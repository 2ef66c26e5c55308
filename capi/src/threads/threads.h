/* Listing the process's threads, and reading about them in /proc. Another thread
 * may have been stopped with any lock, so nothing here uses the C library. */
#ifndef FARSIDE_THREADS_H
#define FARSIDE_THREADS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#pragma GCC visibility push(hidden)

#define THREAD_FOLDER "/proc/self/task"
enum { MOST_THREAD_IDS = 1 << 22 };

bool is_main_thread(void);

/* Returns a descriptor for each_thread, or an error number negated. */
int open_thread_list(void);
/* Calls visit with each thread's id until it returns false. A thread can be missed while others come and go. */
void each_thread(int list, bool (*visit)(int id, void *argument), void *argument);

struct thread_status {
    char state;
    long flags, threads;
};
bool read_status(int id, struct thread_status *);
/* A thread that is runnable may be waiting for a CPU. */
enum thread_state { ASLEEP, RUNNABLE, ON_DISK, GONE };
enum thread_state state_of(int id);
/* Returns how many nanoseconds a thread has run for. */
int64_t cpu_time_of(int id);

/* A system call that a thread was seen asleep in, in the order of /proc/PID/syscall. */
struct blocked_call {
    long number, arguments[6], sp, pc;
};
enum sighting { NOT_READABLE, IN_NO_CALL, IN_CALL };
enum sighting read_blocked_call(int id, struct blocked_call *);
bool is_write(long call_number);
/* Where a call writes to, if that is out of the process. Another thread may be the reader of a pipe or a socket. */
enum destination { NOT_OUTSIDE, JOB_OUTPUT, OTHER_FILE };
enum destination destination_of(const struct blocked_call *);

/* Reports whether Go's runtime started the thread. */
bool is_core_thread(int id);
/* The same for the calling thread. It takes no descriptor from a program that still runs. */
bool runs_for_core(void);

bool is_debugged(void);

#pragma GCC visibility pop

#endif
