#include "threads/stop.h"

#include <pthread.h>

#include "base/state.h"

static struct kernel_action {
    stop_handler_t handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} library_action;

/* The job can end at any moment, and its ending uses the signal too. */
static pthread_mutex_t signal_in_use = PTHREAD_MUTEX_INITIALIZER;

/* The C library's sigaction refuses the signal. Its action has the way back from a handler that unwinders know. */
static void set_handler(stop_handler_t handler) {
    KERNEL(rt_sigaction, SIGSETXID, NULL, &library_action, KERNEL_MASK_SIZE);
    struct kernel_action action = {handler, library_action.flags | SA_SIGINFO | SA_ONSTACK | SA_RESTART, library_action.restorer, UINT64_MAX};
    KERNEL(rt_sigaction, SIGSETXID, &action, NULL, KERNEL_MASK_SIZE);
}

void take_over_signal(stop_handler_t handler) {
    pthread_mutex_lock(&signal_in_use);
    set_handler(handler);
    pthread_mutex_unlock(&signal_in_use);
}

bool borrow_signal(stop_handler_t handler) {
    pthread_mutex_lock(&signal_in_use);
    bool ended = __atomic_load_n(&job.ended, __ATOMIC_ACQUIRE);
    if (ended) pthread_mutex_unlock(&signal_in_use);
    else set_handler(handler);
    return !ended;
}

void return_signal(void) {
    KERNEL(rt_sigaction, SIGSETXID, &library_action, NULL, KERNEL_MASK_SIZE);
    pthread_mutex_unlock(&signal_in_use);
}

bool passes_to_library(int signal, siginfo_t *info, void *context) {
    if (info->si_code != SI_TKILL) return false;
    library_action.handler(signal, info, context);
    return true;
}

bool signal_thread(int id) {
    siginfo_t info = {.si_signo = SIGSETXID, .si_code = SI_QUEUE};
    return KERNEL(rt_tgsigqueueinfo, KERNEL(getpid), id, SIGSETXID, &info) == 0;
}
