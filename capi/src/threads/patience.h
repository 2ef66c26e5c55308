/* How long exit handlers may take when the job has ended. */
#ifndef FARSIDE_PATIENCE_H
#define FARSIDE_PATIENCE_H

#pragma GCC visibility push(hidden)

/* Returns when the handlers are to be given up, with the reason. The thread that runs them may be chosen meanwhile. */
const char *outwait_handlers(const int *thread);

/* Prints a line, unless another PE of this host has. */
void report_cut_short(const char *why);

#pragma GCC visibility pop

#endif
