/* POSIX's and C11's threads. These stand in for the C library's functions, and so see other libraries' calls too, such as std::thread's. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <threads.h>

#include "order.h"

#define IS_FOLLOWED farside_check_follows(CODE)

/* Before glibc 2.36, dlsym gives the oldest condition variables. */
void *farside_hooks_find_next(const char *name) {
    void *found = __builtin_strncmp(name, "pthread_cond_", 13) == 0 ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : NULL;
    return found ? found : dlsym(RTLD_NEXT, name);
}

bool farside_hooks_see_threads(void) { return dlsym(RTLD_DEFAULT, "pthread_create") != farside_hooks_find_next("pthread_create"); }

struct start {
    void *(*posix)(void *);
    thrd_start_t c11;
    void *argument;
    uintptr_t name;
};

static struct start *prepare_start(struct start s) {
    struct start *copy = malloc(sizeof *copy);
    farside_check_expect_thread();
    RELEASE(s.name = farside_hooks_new_name());
    return copy ? (*copy = s, copy) : NULL;
}

/* Its stack may have been another thread's. */
static struct start enter_thread(void *copy) {
    struct start s = *(struct start *)copy;
    pthread_attr_t attributes;
    void *stack = NULL;
    size_t size = 0;
    free(copy);
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) pthread_attr_getstack(&attributes, &stack, &size), pthread_attr_destroy(&attributes);
    farside_check_enter_thread();
    ACQUIRE(s.name);
    farside_check_forget((uintptr_t)stack, size, 0);
    return s;
}

static void *run_posix(void *copy) {
    struct start s = enter_thread(copy);
    return s.posix(s.argument);
}

static int run_c11(void *copy) {
    struct start s = enter_thread(copy);
    return s.c11(s.argument);
}

/* The C library may have the program's own calloc clear a thread's tables. Any thread may free those, in an order that is not seen. */
#define IGNORING_ACCESSES(creation)                                                               \
    ({                                                                                            \
        farside_check_ignore(IGNORE_ACCESSES, 1);                                                 \
        int result = creation;                                                                    \
        farside_check_ignore(IGNORE_ACCESSES, -1);                                                \
        result;                                                                                   \
    })

STANDS_IN int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    if (!IS_FOLLOWED) return NEXT(pthread_create)(thread, attributes, run, argument);
    struct start *s = prepare_start((struct start){.posix = run, .argument = argument});
    int error = s ? IGNORING_ACCESSES(NEXT(pthread_create)(thread, attributes, run_posix, s)) : EAGAIN;
    if (error) free(s);
    return error;
}

STANDS_IN int thrd_create(thrd_t *thread, thrd_start_t run, void *argument) {
    if (!IS_FOLLOWED) return NEXT(thrd_create)(thread, run, argument);
    struct start *s = prepare_start((struct start){.c11 = run, .argument = argument});
    int error = s ? IGNORING_ACCESSES(NEXT(thrd_create)(thread, run_c11, s)) : thrd_nomem;
    if (error) free(s);
    return error;
}

/* O is the object. */
#define AROUND(name, before, after, parameters, ...)                                              \
    STANDS_IN int name parameters {                                                               \
        bool is_followed = IS_FOLLOWED;                                                           \
        if (is_followed) before;                                                                  \
        int result = NEXT(name)(__VA_ARGS__);                                                     \
        if (is_followed) after;                                                                   \
        return result;                                                                            \
    }
#define TAKES(name, ...) AROUND(name, {}, if (result == 0 || result == EOWNERDEAD) ACQUIRE(o), __VA_ARGS__)
#define GIVES(name, type) AROUND(name, RELEASE(o), {}, (type *o), o)
#define GIVES_AND_TAKES(name, ...) AROUND(name, RELEASE(o), ACQUIRE(o), __VA_ARGS__)

typedef const struct timespec *deadline_t;

#define LOCK(type, waits, tries, timed, clocked)                                                  \
    TAKES(waits, (type *o), o) TAKES(tries, (type *o), o) TAKES(timed, (type *o, deadline_t d), o, d) \
    TAKES(clocked, (type *o, clockid_t c, deadline_t d), o, c, d)

TAKES(pthread_join, (pthread_t o, void **r), o, r)
TAKES(pthread_tryjoin_np, (pthread_t o, void **r), o, r)
TAKES(pthread_timedjoin_np, (pthread_t o, void **r, deadline_t d), o, r, d)
TAKES(thrd_join, (thrd_t o, int *r), o, r)

LOCK(pthread_mutex_t, pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_timedlock, pthread_mutex_clocklock)
LOCK(pthread_rwlock_t, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock)
LOCK(pthread_rwlock_t, pthread_rwlock_wrlock, pthread_rwlock_trywrlock, pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock)
LOCK(sem_t, sem_wait, sem_trywait, sem_timedwait, sem_clockwait)
TAKES(pthread_spin_lock, (pthread_spinlock_t *o), o)
TAKES(pthread_spin_trylock, (pthread_spinlock_t *o), o)
TAKES(mtx_lock, (mtx_t *o), o)
TAKES(mtx_trylock, (mtx_t *o), o)
TAKES(mtx_timedlock, (mtx_t *o, deadline_t d), o, d)

GIVES(pthread_mutex_unlock, pthread_mutex_t)
GIVES(pthread_rwlock_unlock, pthread_rwlock_t)
GIVES(sem_post, sem_t)
GIVES(pthread_spin_unlock, pthread_spinlock_t)
GIVES(mtx_unlock, mtx_t)

GIVES_AND_TAKES(pthread_cond_wait, (pthread_cond_t *v, pthread_mutex_t *o), v, o)
GIVES_AND_TAKES(pthread_cond_timedwait, (pthread_cond_t *v, pthread_mutex_t *o, deadline_t d), v, o, d)
GIVES_AND_TAKES(pthread_cond_clockwait, (pthread_cond_t *v, pthread_mutex_t *o, clockid_t c, deadline_t d), v, o, c, d)
GIVES_AND_TAKES(cnd_wait, (cnd_t *v, mtx_t *o), v, o)
GIVES_AND_TAKES(cnd_timedwait, (cnd_t *v, mtx_t *o, deadline_t d), v, o, d)

AROUND(pthread_barrier_wait, ARRIVE(o), LEAVE(o), (pthread_barrier_t *o), o)

static __thread struct once {
    void (*run)(void);
    void *object;
} next_once;

static void run_once(void) {
    struct once own = next_once;
    own.run();
    RELEASE(own.object);
}

AROUND(pthread_once, (next_once = (struct once){run, o}, run = run_once), ACQUIRE(o), (pthread_once_t *o, void (*run)(void)), o, run)

STANDS_IN void call_once(once_flag *o, void (*run)(void)) {
    next_once = (struct once){run, o};
    NEXT(call_once)(o, run_once);
    ACQUIRE(o);
}
