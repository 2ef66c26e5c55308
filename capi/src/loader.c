/* Loading and entering the core, without letting Go's runtime show through.
 *
 * The core is loaded at init, not with the program, so that this file can put
 * back what the runtime changes: signal masks, alternate stacks and a resource
 * limit. The core needs no signals, and core/signals.c keeps it off the handlers. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "job.h"
#include "memory.h"
#include "observe.h"
#include "sleep.h"

const struct core *core;
THREAD_LOCAL bool in_core;
static THREAD_LOCAL bool prepared;

/* At a thread's first call the runtime unblocks signals and sets an alternate stack. */
static void prepare_thread(void) {
    sigset_t all, mask;
    stack_t alternate;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    sigaltstack(NULL, &alternate);
    core->prepare_thread();
    sigaltstack(&alternate, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    prepared = true;
}

__attribute__((noinline)) char enter_core(void) {
    static const struct call any = {.name = "a call", .name_length = 6};
    if (UNLIKELY(in_core)) fail(&any, "made by a signal handler that interrupted another call");
    if (UNLIKELY(!prepared)) prepare_thread();
    in_core = true;
    REMEMBER_CALLER();
    return 0;
}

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

static void load_core(call_t call) {
    struct rlimit files;
    sigset_t all, mask;
    getrlimit(RLIMIT_NOFILE, &files);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);

    core = open_core(call);
    prepare_thread(); /* returns once the runtime is up */

    setrlimit(RLIMIT_NOFILE, &files);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void attach(call_t call) {
    static const struct hooks hooks = {add_arena, drop_arena, sleep_in_view, thread_is_alone, core_path};
    static pthread_mutex_t attaching = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&attaching);
    if (!core) {
        load_core(call);
        CORE(attach(call, &hooks, &job.info));
        set_tracing(job.info.missed_calls != NULL);
    }
    pthread_mutex_unlock(&attaching);
}
