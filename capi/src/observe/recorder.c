#include "observe/recorder.h"

#include <pthread.h>
#include <sys/mman.h>

#include "crossing/entry.h"

THREAD_LOCAL struct recorder *recorder, *counting;

static struct recorder *returned;
static pthread_mutex_t lending = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t loan_key;

static void return_recorder(void *own) {
    struct recorder *r = own;
    if (job.phase == FORKED || r->in_call) return; /* cancelled within a call, which stays unfinished */
    recorder = counting = NULL;
    current_tally = NULL;
    pthread_mutex_lock(&lending);
    r->next_free = returned;
    returned = r;
    pthread_mutex_unlock(&lending);
}

static void make_loan_key(void) { pthread_key_create(&loan_key, return_recorder); }

static struct recorder *new_recorder(void) {
    struct recorder *r = mmap(NULL, sizeof *r, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* most of it is never touched */
    if (r == MAP_FAILED) return NULL;
    bool lacks_track = job.info.missed_events && !(r->track = CORE(new_track()));
    if (lacks_track || (job.info.missed_counts && !(r->book_in_core = CORE(new_book(&r->book))))) return munmap(r, sizeof *r), NULL;
    if (r->book) r->accounts = (struct account *)(r->book + 1);
    return r;
}

void borrow_recorder(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_loan_key);
    pthread_mutex_lock(&lending);
    struct recorder *r = returned;
    if (r) returned = r->next_free;
    pthread_mutex_unlock(&lending);
    if ((recorder = r ? r : new_recorder())) pthread_setspecific(loan_key, recorder);
}
