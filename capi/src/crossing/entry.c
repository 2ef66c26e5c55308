#include "crossing/entry.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/streams.h"
#include "threads/threads.h"

const struct core *core;
THREAD_LOCAL struct caller caller;
THREAD_LOCAL bool defers_signals, prepares_core;
static THREAD_LOCAL bool ready; /* has been prepared, and need not defer signals */
static THREAD_LOCAL bool prepared, thread_ends;
static THREAD_LOCAL sigset_t program_mask;

static pthread_key_t thread_key;

/* Go's runtime lets go of the thread in a destructor like this one. The program's own may make calls after that. */
static void note_thread_end(void *unused) {
    (void)unused;
    thread_ends = true;
    ready = prepared = false;
}

__attribute__((constructor)) static void watch_thread_ends(void) { pthread_key_create(&thread_key, note_thread_end); }

/* Returns SIZE_MAX for a stack without limit. */
static size_t own_stack_size(void) {
    struct rlimit limit;
    pthread_attr_t attributes;
    size_t size;
    if (is_main_thread() || pthread_getattr_np(pthread_self(), &attributes) != 0) {
        getrlimit(RLIMIT_STACK, &limit);
        return limit.rlim_cur;
    }
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_destroy(&attributes);
    return size;
}

static void block_signals(sigset_t *before) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, before);
}

/* At a thread's first call the runtime unblocks signals and sets an alternate stack. */
void prepare_thread(void) {
    /* Threads that came together would poll for their turn in the runtime, and starve the one whose turn it is. */
    static pthread_mutex_t preparing = PTHREAD_MUTEX_INITIALIZER;
    sigset_t mask;
    stack_t alternate;
    bool is_main = is_main_thread();
    block_signals(&mask);
    sigaltstack(NULL, &alternate);
    if (is_main) hold_closed_streams(); /* the runtime finds that thread's stack in /proc */
    pthread_mutex_lock(&preparing);
    prepares_core = true;
    defers_signals = !core->prepare_thread(own_stack_size(), is_main);
    prepares_core = false;
    pthread_mutex_unlock(&preparing);
    if (is_main) release_closed_streams();
    sigaltstack(&alternate, NULL);
    pthread_setspecific(thread_key, &thread_key);
    prepared = !thread_ends;
    ready = prepared && !defers_signals;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void defer_signals(void) { block_signals(&program_mask); }
void admit_signals(void) { pthread_sigmask(SIG_SETMASK, &program_mask, NULL); }

__attribute__((noinline)) char enter_core(void) {
    static const struct call any = {.name = "a call", .name_length = 6};
    if (UNLIKELY(in_core)) fail(&any, "made by a signal handler that interrupted another call");
    if (UNLIKELY(!ready)) {
        if (!prepared) prepare_thread();
        if (defers_signals) defer_signals();
    }
    in_core = true;
    caller = (struct caller){__builtin_dwarf_cfa(), __builtin_return_address(0), *(void **)__builtin_frame_address(0)};
    return 0;
}
