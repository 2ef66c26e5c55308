/* What the library offers to capi/hooks, which oshcc --check links into a program. None of it does anything before shmem_init. */
#ifndef FARSIDE_HOOKS_H
#define FARSIDE_HOOKS_H

#include "check/patch.h"

#pragma GCC visibility push(default)

enum { WATCH_SHIFT = 21, WATCHES = 1 << 20 };

/* For each 2 MiB of addresses, which accesses may matter. Addresses that share an entry only cost time. */
enum watch { UNWATCHED, WATCH_SYMMETRIC, WATCH_ALL };
extern uint8_t farside_check_watches[WATCHES];

static inline enum watch watch_at(uintptr_t address) { return farside_check_watches[(address >> WATCH_SHIFT) % WATCHES]; }

/* Takes a CHECK_LOAD, CHECK_STORE, CHECK_VOLATILE_LOAD or CHECK_POLL that try_gather did not. Code is where the program made it. */
void farside_check_access(uintptr_t address, size_t size, int kind, uintptr_t code);
/* Comes before a store that may raise a flag: a volatile CHECK_STORE, or a CHECK_ATOMIC_STORE. Likewise. */
void farside_check_publish(uintptr_t address, size_t size, int kind, uintptr_t code);
/* Records what the thread has done since its last call. */
void farside_check_flush(void);
/* Comes before private memory is given back, as its next user need not be ordered after its last. Code is zero unless the program does that. */
void farside_check_forget(uintptr_t address, size_t size, uintptr_t code);

/* Has the job checked. It comes before shmem_init, on the main thread. Unless the hooks see every thread start, a PE's threads count as one. */
void farside_check_enable(bool sees_threads);

/* Reports whether the program has made a call from there, and not Farside or the C library. */
bool farside_check_follows(uintptr_t code);
/* A thread calls the first before it starts another of the program's, and that one starts with the second. As it ends, it releases its pthread_t. */
void farside_check_expect_thread(void);
void farside_check_enter_thread(void);
/* Takes a CHECK_RELEASE, ACQUIRE, ARRIVE or LEAVE of an object, which any number may name. */
void farside_check_order(int kind, uintptr_t object);
/* Says, once, that the program synchronises in a way that the hooks do not model. From then on the PE's threads count as one. */
void farside_check_give_up_threads(const char *construct);

/* The rest is for a program's annotations. The first is a CHECK_RELEASE or ACQUIRE that also orders PEs, if the object is symmetric. */
void farside_check_hand_over(int kind, uintptr_t object);
/* Enters a region with a step of 1, and leaves it with -1. In the first kind accesses never race, in the second locks give no order, and in the third only calls are recorded. */
enum ignored { IGNORE_ACCESSES, IGNORE_ORDER, IGNORE_HOOKS, IGNORE_KINDS };
void farside_check_ignore(enum ignored, int step);
/* No race on these bytes is reported, until they are freed. It may come before shmem_init. */
void farside_check_excuse(uintptr_t address, size_t size);

/* A fiber counts as a thread, whichever thread runs it. The first returns NULL if there is no memory, and free destroys a fiber. */
struct fiber *farside_check_new_fiber(void);
struct fiber *farside_check_current_fiber(void);
void farside_check_switch_fiber(struct fiber *, bool orders);

#pragma GCC visibility pop

#endif
