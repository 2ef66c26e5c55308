/* A thread's records for the checker, as internal/observe/check/record describes them. */
#ifndef FARSIDE_LOG_H
#define FARSIDE_LOG_H

#include "base/state.h"
#include "check/gathering.h"
#include "check/hooks.h"
#include "check/modules.h"

#pragma GCC visibility push(hidden)

struct log {
    struct hooked_thread hooked;
    struct gathering gathering;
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
/* A binding names this thread's calls, and makes them all from the same code. */
extern THREAD_LOCAL bool renames_calls;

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
/* Several threads have made calls, and count as one. */
extern bool threads_share_name;
/* The log that they then share, if the program has no hooks. */
extern struct log *common_log;
/* Counts the segments that have ended since, each before it takes its ticket. */
extern unsigned common_segments;

/* A thread may never make another call, and nobody would know that a barrier of one that shares its name covers what it has gathered. */
static inline bool gathers_calls(const struct log *log) { return !threads_share_name || log == common_log; }

/* Returns this thread's log, or NULL if it must not record now. Close_log follows. Only a library call gets one for a thread that is not hooked. */
struct log *open_log(bool for_call);
void close_log(void);

void note(struct log *, struct record);
/* Gives the latest record a ticket. */
void end_segment(struct log *);
/* Follows a record of a sheet. */
void note_words(struct log *, const uint64_t *words, size_t count);
/* Gives a record a ticket of its own, within the segment. */
void note_aside(struct log *, struct record);
/* Fills in the site of some code of the thread's current function. Text is the name of a call, or NULL. */
void find_site(const struct log *, uintptr_t code, const char *text, struct site *);
uint32_t number_of(struct log *, const struct site *);
/* Is both of those. */
uint32_t site_here(struct log *, uintptr_t code, const char *text);
void count_threads_as_one(struct log *);

extern uint32_t *tickets;
/* Is called as a thread ends. */
extern void (*at_thread_end)(struct log *);

#pragma GCC visibility pop

#endif
