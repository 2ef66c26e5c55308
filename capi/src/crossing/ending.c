/* When a job ends, every PE runs exit, as only that flushes C++ streams.
 *
 * One thread runs it: the one that ended the job, or the main one if it is in the
 * library, or else a new one. The others are stopped first, so that they neither
 * add to a stream that is being flushed nor use what a destructor has freed. */
#include "crossing/ending.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sleep.h"
#include "base/stdio_list.h"
#include "crossing/entry.h"
#include "crossing/linger.h"
#include "threads/freeze.h"
#include "threads/patience.h"
#include "threads/threads.h"

static struct handlers handlers;
static THREAD_LOCAL bool runs_exit;
static THREAD_LOCAL jmp_buf *departure; /* while depart_at_exit makes calls */
static int job_status;        /* once the handlers may run */
static int exit_status = -1;  /* until the program calls exit */
static bool exits_for_ending; /* it was this file that called exit */
static int crash;             /* the signal that a handler raised, or zero */
static sigset_t program_mask;
static void (*binding_flush)(void);
static void (*finalize_hook)(call_t);

static bool claim_exit(void) {
    is_spared = true;
    int nobody = 0;
    return runs_exit = runs_exit || __atomic_compare_exchange_n(&handlers.thread, &nobody, (int)syscall(SYS_gettid), false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

static void await_freezing(void) {
    while (!__atomic_load_n(&handlers.may_run, __ATOMIC_ACQUIRE)) sleep_on(&handlers.may_run, 0);
}

__attribute__((noreturn)) static void die_of(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* the first process of a container ignores its own signals */
}

/* A handler's failure shows in how the process ends, which every launcher reports. */
__attribute__((noreturn)) static void end_process(int status, int least_wait) {
    int number = __atomic_load_n(&crash, __ATOMIC_RELAXED);
    if ((status != 0 || number) && job.info.linger) outstay_neighbours(least_wait);
    if (number) die_of(number);
    if (status == job_status) __atomic_store_n(job.info.in_handlers, 0, __ATOMIC_RELAXED);
    _exit(status);
}

static void stop_self(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    is_spared = true;
}

__attribute__((noreturn)) static void sleep_for_good(void) {
    static uint32_t never;
    stop_self();
    for (;;) sleep_on(&never, 0);
}

/* Keeps a thread from going back to the program. If the handlers need other threads, it ends with
 * no clean-up, so that one may join it. It does not do so sooner, as a leak checker would miss it. */
__attribute__((noreturn)) static void stay(void) {
    stop_self();
    await_thaw();
    if (!is_main_thread()) syscall(SYS_exit, 0);
    sleep_for_good();
}

/* A call that has no result is skipped, so that the handler which made it goes on. */
static void skip_call(void) {
    if (!runs_exit) abandon_call();
}

/* The program's own loads and stores lead to the checker's calls, so a thread that was about to make one goes on. */
static uintptr_t record_nothing(void) { return 0; }

static bool needs_no_preparing(void) { return true; }

static struct core closed_core;

static void fill_closed_core(void) {
    typedef void (*entry_t)(void);
    for (entry_t *entry = (entry_t *)&closed_core; entry < (entry_t *)(&closed_core + 1); entry++) *entry = abandon_call;
#define REPLACE(name, function) (closed_core.name = (__typeof__(closed_core.name))(entry_t)function)
    REPLACE(prepare_thread, needs_no_preparing);
    REPLACE(announce_exit, skip_call), REPLACE(depart, skip_call), REPLACE(flush_files, skip_call);
    REPLACE(meet, skip_call), REPLACE(release, skip_call), REPLACE(watch_warmth, skip_call), REPLACE(destroy, skip_call), REPLACE(unlock_far, skip_call);
    REPLACE(put, skip_call), REPLACE(put_signal, skip_call), REPLACE(put_strided, skip_call), REPLACE(lend, skip_call);
    REPLACE(fence, skip_call), REPLACE(quiet, skip_call), REPLACE(quiet_on, skip_call);
    REPLACE(new_check_track, record_nothing);
    REPLACE(check_name, record_nothing), REPLACE(add_check_module, record_nothing);
}

static void begin_ending(void) { fill_closed_core(), detain_neighbours(); }

/* From here on no call reaches the core, or waits for another PE. */
static void close_core(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, begin_ending);
    stop_recording(TRACED | PROFILED);
    __atomic_store_n(&job.ended, true, __ATOMIC_RELEASE);
    __atomic_store_n(&core, &closed_core, __ATOMIC_RELEASE);
}

/* If a handler has led here, this goes on with the next. */
__attribute__((noreturn)) static void run_handlers(void) {
    await_freezing();
    in_core = false;
    if (departure) longjmp(*departure, 1); /* a second exit would skip the rest of the destructors */
    exits_for_ending = true;
    exit(crash ? 128 + crash : job_status);
}

void abandon_call(void) {
    close_core();
    /* Another thread may be one that a handler joins. */
    if (!runs_exit && !(is_main_thread() && claim_exit())) stay();
    run_handlers();
}

void leave_job(int status) {
    (void)status; /* oversee_exit is told it too */
    abandon_call();
}

/* The other handlers still run, and the streams are flushed. A thread that runs again on data that is gone is not to blame. */
static void on_crash(int number) {
    int none = 0;
    if (job.phase == FORKED) die_of(number);
    if (!runs_exit && (was_asked_to_stop || runs_for_core())) sleep_for_good();
    __atomic_compare_exchange_n(&crash, &none, number, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    abandon_call();
}

/* These are std::set_terminate and its kin, if the program has C++ in it. */
typedef void (*terminate_t)(void);
extern terminate_t _ZSt13set_terminatePFvvE(terminate_t) __attribute__((weak, visibility("default")));
extern void *__cxa_current_exception_type(void) __attribute__((weak, visibility("default")));
static terminate_t program_terminate;

/* A static std::thread that the program had no chance to join leads here, with no exception. */
static void on_terminate(void) {
    if (runs_exit && !(__cxa_current_exception_type && __cxa_current_exception_type())) abandon_call();
    if (!runs_exit && was_asked_to_stop) sleep_for_good();
    program_terminate();
}

static void catch_crashes(void) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_NODEFER | SA_ONSTACK};
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) sigaction(crashes[i], &action, NULL);
    if (_ZSt13set_terminatePFvvE) program_terminate = _ZSt13set_terminatePFvvE(on_terminate);
}

/* It starts before any thread is stopped, as one might own a lock that starting needs. */
static void *exit_if_nobody_does(void *unused) {
    is_spared = true;
    await_freezing();
    if (!claim_exit()) return unused;
    prctl(PR_SET_NAME, program_invocation_short_name); /* it is the program's thread now, as are those that it starts */
    pthread_sigmask(SIG_SETMASK, &program_mask, NULL);
    run_handlers();
}

void oversee_exit(int status) {
    pthread_t thread;
    job_status = status;
    close_core();
    bool has_thread = pthread_create(&thread, NULL, exit_if_nobody_does, NULL) == 0;
    freeze_threads();
    catch_crashes();
    __atomic_store_n(job.info.in_handlers, 1, __ATOMIC_RELAXED);
    let_handlers_run(&handlers);
    if (!has_thread) exit_if_nobody_does(NULL);
    const char *why = outwait_handlers(&handlers);
    if (__atomic_load_n(&handlers.done, __ATOMIC_RELAXED)) sleep_for_good(); /* their thread ends the process */
    report_cut_short(why);
    end_process(status, 0);
}

static void *announce_exit(void *status) {
    core->announce_exit(*(int *)status, true);
    return NULL;
}

void end_job(int status) {
    claim_exit();
    fflush(stdout);
    if (!in_core) {
        CORE(announce_exit(status, true));
    } else { /* A signal handler has interrupted the core, which this thread cannot enter twice. */
        pthread_t other;
        defer_signals(); /* which the new thread then needs no room for */
        if (pthread_create(&other, NULL, announce_exit, &status) == 0) pthread_join(other, NULL);
        admit_signals();
    }
    abandon_call();
}

void flush_at_ending(void (*flush)(void)) { binding_flush = flush; }

void flush_binding(void) {
    if (binding_flush && exit_status < 0) binding_flush();
}

/* The program's own exit. */

static void note_exit_begins(void *unused) {
    (void)unused;
    if (job.phase != FORKED && !claim_exit() && job.ended) stay();
}

/* Threads that one handler needed must not run beside the flushing of streams. */
static void stop_threads_again(void) {
    if (thawed_threads() != NO_THREADS) __atomic_store_n(&handlers.may_run, 0, __ATOMIC_RELEASE);
    await_freezing();
}

/* This runs after the handlers that were set since shmem_init, and before the destructors of global streams. */
static void note_exit(int status, void *unused) {
    note_exit_begins(unused);
    if (job.ended && job.phase != FORKED) stop_threads_again();
    exit_status = status & 0xff;
}

void watch_for_exit(void (*finalize)(call_t)) {
    /* The destructors of a thread's own variables are the first thing that exit runs. */
    extern int __cxa_thread_atexit_impl(void (*)(void *), void *, void *library) __attribute__((visibility("default")));
    if (is_main_thread()) __cxa_thread_atexit_impl(note_exit_begins, NULL, &exit_status);
    finalize_hook = finalize;
    pthread_sigmask(SIG_SETMASK, NULL, &program_mask);
    on_exit(note_exit, NULL);
}

/* The last step of exit would wait for a stream that a stopped thread was reading. */
static void finish_exit(int status, void *unused) {
    (void)unused;
    stop_threads_again();
    flush_written_streams();
    __atomic_store_n(&handlers.done, true, __ATOMIC_RELAXED);
    bool handler_failed = exits_for_ending && status != 0;
    end_process(handler_failed ? status : job_status, job.info.linger);
}

/* Another launcher takes a PE that exits unannounced for a failure, and kills the
 * rest before they can flush. And its peers on other hosts may still need its memory, which
 * only it can serve. */
static void depart(void) {
    static const struct call call = {.name = "exit", .name_length = 4};
    if (!job.ended && job.info.foreign && exit_status > 0 && job.phase == RUNNING) {
        current_tally = NULL; /* this is no part of that call */
        CORE(announce_exit(exit_status, false));
        close_core();
    }
    while (!job.ended && job.info.foreign && exit_status == 0 && job.phase == RUNNING) finalize_hook(&call);
    if (!job.ended && exit_status >= 0 && job.phase == FINALIZED) CORE(depart());
}

/* A destructor runs after the program's own clean-up, which may make calls. */
__attribute__((destructor)) static void depart_at_exit(void) {
    jmp_buf back;
    if (job.phase == FORKED || in_core) return;
    departure = &back;
    if (setjmp(back) == 0) depart();
    departure = NULL;
    if (job.ended) on_exit(finish_exit, NULL); /* which runs after the other libraries' destructors */
}
