/* Watching the exit handlers of a job that has ended. */
#ifndef FARSIDE_PATIENCE_H
#define FARSIDE_PATIENCE_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* The fields are atomic. */
struct handlers {
    int thread;       /* the id of the one that has claimed exit */
    uint32_t may_run; /* set once the other threads are stopped; that thread clears it to have them stopped again */
    bool done;
};

void let_handlers_run(struct handlers *);

/* Lets the stopped threads run again if the handlers need them. Returns when the handlers are to be given up, with the reason. */
const char *outwait_handlers(struct handlers *);

/* Prints a line, unless another PE of this host has. */
void report_cut_short(const char *why);

#pragma GCC visibility pop

#endif
