#include "threads/alone.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sleep.h"
#include "base/state.h"
#include "base/streams.h"
#include "threads/threads.h"

static bool handles(int signal) {
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

/* A blocked thread raises none of these. */
static bool is_fault(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGTRAP || signal == SIGSYS ||
           signal == SIGABRT || signal == SIGPIPE;
}

struct thread_counts {
    nlink_t program, core;
};

static bool count_thread(int id, void *argument) {
    struct thread_counts *counts = argument;
    ++*(is_core_thread(id) ? &counts->core : &counts->program);
    return true;
}

/* One more of the program's is all that a wait needs to know of. */
static bool count_up_to_two(int id, void *counts) { return count_thread(id, counts) && ((struct thread_counts *)counts)->program < 2; }

static struct thread_counts count_threads(bool (*count)(int, void *)) {
    struct thread_counts counts = {0};
    hold_closed_streams();
    int list = open_thread_list();
    each_thread(list, count, &counts);
    if (list >= 0) close(list);
    release_closed_streams();
    return counts;
}

bool thread_is_alone(void) {
    for (int signal = 1; signal <= SIGRTMAX; signal++)
        if (!is_fault(signal) && handles(signal)) return false;
    return count_threads(count_up_to_two).program == 1;
}

/* A listing can miss a thread that has just replaced another, so the kernel's count decides. */
static bool only_core_is_left(void) {
    char unused;
    struct stat tasks;
    if (readlink("/proc/self/exe", &unused, 1) >= 0 || errno != ENOENT) return false; /* the link goes with the main thread */
    nlink_t core_threads = count_threads(count_thread).core;
    /* The folder has two links, and one for each thread, of which the main one stays listed. */
    return stat(THREAD_FOLDER, &tasks) == 0 && tasks.st_nlink == 2 + core_threads + 1 && count_threads(count_thread).core == core_threads;
}

static sigset_t ended_thread_mask;

static void *exit_after_last_thread(void *unused) {
    char name[16];
    prctl(PR_GET_NAME, name);
    prctl(PR_SET_NAME, CORE_THREAD_NAME);
    while (!only_core_is_left()) sleep_for(100);
    if (__atomic_load_n(&job.ended, __ATOMIC_ACQUIRE)) return unused;
    prctl(PR_SET_NAME, name);
    pthread_sigmask(SIG_SETMASK, &ended_thread_mask, NULL);
    exit(0);
}

static void start_looking(void *unused) {
    pthread_t thread;
    sigset_t all;
    if (job.phase == FORKED) return;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &ended_thread_mask);
    if (pthread_create(&thread, NULL, exit_after_last_thread, unused) == 0) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &ended_thread_mask, NULL);
}

/* There is nothing to look for until the calling thread has ended. */
void watch_for_last_thread(void) {
    static pthread_key_t key;
    if (pthread_key_create(&key, start_looking) == 0) pthread_setspecific(key, &key);
}
