/* A thread's records for the checker, as internal/observe/check/record describes them. */
#ifndef FARSIDE_LOG_H
#define FARSIDE_LOG_H

#include "base/state.h"
#include "check/hooks.h"
#include "check/modules.h"

#pragma GCC visibility push(hidden)

struct log {
    struct hooked_thread hooked;
    uint8_t used[ACCESS_SLOTS]; /* the slots that are not empty */
    unsigned used_count;
    struct track *track;
    uint64_t sites[CHECK_SITES]; /* a hash of what each is defined as */
    uint32_t site;               /* of the current call */
    struct record latest;        /* held back, in case it ends a segment */
    unsigned in_segment;
    struct modules modules;
    struct log *next_spare;
};

/* Where the program called the library, and that call's name. */
extern THREAD_LOCAL uintptr_t call_code;
extern THREAD_LOCAL const char *call_text;

/* This thread's starts and locks are seen. */
extern THREAD_LOCAL bool is_hooked_thread;
/* How deep the thread is in regions of each kind, which annotations mark. */
extern THREAD_LOCAL struct ignoring {
    int depths[IGNORE_KINDS];
} ignoring;
/* Is the farside_check_thread of those that have no log. */
extern struct hooked_thread unlogged;
/* The program was built with --check. */
extern bool has_hooks;
/* The PE's threads are told apart, and there are several. */
extern bool has_threads;
/* The executable has its own malloc. A hook may then run inside that, and must stay out of the core: Go's runtime may wait for a thread that it starts with malloc. */
extern bool has_own_malloc;

/* Returns this thread's log, or NULL if it must not record now. Close_log follows. Only a library call gets one for a thread that is not hooked. */
struct log *open_log(bool for_call);
void close_log(void);

void note(struct log *, struct record);
/* Gives the latest record a ticket. */
void end_segment(struct log *);
/* Fills in the return addresses that lead to some code. */
void find_path(const struct log *, uintptr_t code, uintptr_t path[PATH_LENGTH]);
/* Returns the number of a site. Text is the name of a call, or NULL. */
uint32_t site_at(struct log *, const uintptr_t path[PATH_LENGTH], const char *text);
/* Is site_at for some code of the thread's current function. */
uint32_t site_here(struct log *, uintptr_t code, const char *text);
void count_threads_as_one(struct log *);

extern uint32_t *tickets;
/* Is called as a thread ends. */
extern void (*at_thread_end)(struct log *);

#pragma GCC visibility pop

#endif
