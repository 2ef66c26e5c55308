/* What a thread records in. That of a thread that has ended goes to the next new one. */
#ifndef FARSIDE_RECORDER_H
#define FARSIDE_RECORDER_H

#include "observe/paths.h"

#pragma GCC visibility push(hidden)

/* A profiled call that is in progress, or else the last. */
struct timing {
    struct tally *tally;
    uint64_t start, bytes;
    uint64_t time_before, moving_before; /* of the tally */
    uint64_t moved_before;               /* by all collectives of the PE */
    int category;
    bool is_timed, is_sample;
};

struct recorder {
    struct paths paths;
    struct track *track; /* NULL unless the job is traced */
    /* These three are zero unless it is profiled. */
    struct book *book;
    struct account *accounts;
    uintptr_t book_in_core;

    bool in_call, is_tracing, is_from_c; /* that call */
    struct timing timing;
    struct recorder *next_free;
};

extern THREAD_LOCAL struct recorder *recorder;
/* The thread's recorder if its next call may be counted quickly, and otherwise NULL, as it is within a call that is recorded. */
extern THREAD_LOCAL struct recorder *counting;

/* Leaves it NULL if memory has run out. */
void borrow_recorder(void);

#pragma GCC visibility pop

#endif
