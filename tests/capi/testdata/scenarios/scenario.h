/* One program holds many scenarios. Its first argument names the one to run. */
#pragma once

#define _GNU_SOURCE
#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern int me, n, next, previous;
extern const char *argument; /* the second, or "" */

void add_scenario(const char *name, void (*)(void), bool bare);

#define DEFINE(name, bare)                                                                        \
    static void run_##name(void);                                                                 \
    __attribute__((constructor)) static void add_##name(void) { add_scenario(#name, run_##name, bare); } \
    static void run_##name(void)

/* Runs between shmem_init and shmem_finalize. */
#define SCENARIO(name) DEFINE(name, false)
/* Starts and ends the job by itself. */
#define BARE_SCENARIO(name) DEFINE(name, true)

#define EXPECT(condition) ((condition) ? (void)0 : failed(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void failed(const char *file, int line, const char *condition);

/* Calls shmem_init, and sets the PE numbers above. */
void start(void);

/* Passes a value to the next PE through a symmetric word, and checks the one that arrives. */
void pass_around(long *word);

/* Returns a field of /proc/self/status, in KiB. */
long status_field(const char *name);
/* Returns once the main thread of a process is in a system call that blocks. */
void await_asleep(pid_t);
/* Blocks for ever in the library, in the way that the argument names. */
void block(const char *how);
