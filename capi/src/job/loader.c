/* Loading the core, without letting Go's runtime show through.
 *
 * The core is loaded at init, not with the program, so that this file can put
 * back what the runtime changes: signal masks, alternate stacks and a resource
 * limit. The core needs no signals, and package cshared keeps it off the handlers. */
#include "job/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/streams.h"
#include "crossing/ending.h"
#include "crossing/entry.h"
#include "crossing/long_sleep.h"
#include "memory/heap.h"
#include "threads/alone.h"

/* The core lies beside this library, wherever that was installed. */
static char core_path[PATH_MAX];

/* The loader's name for the library may be relative, so it is resolved before the program can change directory. */
__attribute__((constructor)) static void find_core(void) {
    Dl_info self;
    char own[PATH_MAX];
    if (dladdr(core_path, &self) && realpath(self.dli_fname, own))
        snprintf(core_path, sizeof core_path, "%.*s/libfarside-core.so", (int)(strrchr(own, '/') - own), own);
}

static const struct core *open_core(call_t call) {
    void *library = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
    const struct core *calls = library ? dlsym(library, "farside_core") : NULL;
    if (!calls) {
        fprintf(stderr, "shmem: %s: %s\n", call->name, dlerror());
        exit(1);
    }
    return calls;
}

/* Go's runtime reads the environment that the process started with. */
static char **first_environment;

__attribute__((constructor)) static void find_environment(int count, char **arguments) { first_environment = arguments + count + 1; }

/* Returns the entry by which memcheck preloads itself, or NULL. */
static char **memcheck_entry(void) {
    for (char **entry = first_environment; *entry; entry++)
        if (!strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) && strstr(*entry, "vgpreload_memcheck")) return entry;
    return NULL;
}

static void load_core(call_t call) {
    struct rlimit files;
    sigset_t all, mask;
    getrlimit(RLIMIT_NOFILE, &files);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);

    /* Memcheck takes the reuse of a stack's memory for an error. This setting, which the runtime sees only as it starts, prevents that. */
    char **borrowed = memcheck_entry(), *preload = borrowed ? *borrowed : NULL;
    if (borrowed) *borrowed = "GODEBUG=efence=1";

    prepares_core = true;
    core = open_core(call);
    prepares_core = false;
    prepare_thread(); /* returns once the runtime is up */

    if (borrowed) *borrowed = preload;
    setrlimit(RLIMIT_NOFILE, &files);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void attach(call_t call) {
    static const struct hooks hooks = {add_arena, drop_arena, sleep_in_view, thread_is_alone, hold_closed_streams, release_closed_streams,
                                       flush_binding, leave_job, oversee_exit, core_path};
    static pthread_mutex_t attaching = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&attaching);
    if (!core) {
        hold_closed_streams();
        load_core(call);
        CORE(attach(call, &hooks, &job.info));
        release_closed_streams();
        start_recording();
    }
    pthread_mutex_unlock(&attaching);
}

static void attach_and_fail(call_t call, const char *cause) {
    attach(call);
    CORE(fail(call, cause));
}

__attribute__((constructor)) static void hook_failures(void) { fail_in_core = attach_and_fail; }
