/* Moving the program's globals into a file of shared memory, at the same addresses. */
#ifndef FARSIDE_MOVE_H
#define FARSIDE_MOVE_H

#include "memory/segments.h"

#pragma GCC visibility push(hidden)

/* Keeps moves and forks apart, and blocks signals. */
void lock_mapping(void);
void unlock_mapping(void);

/* The rest is used under that lock. Each int that is returned is zero or an error number. */

/* The file that holds the globals. Its size is zero if none does. */
extern struct globals_file globals_file;

/* Moves the variables to a file, from start on, while with_threads_held keeps writes from being lost. */
int move_globals(int fd, size_t start);
/* Maps the library's own file privately, so that the kernel copies the globals for a child. Only move_globals undoes that. */
void unshare_globals(void);
bool globals_are_shared(void);
/* Closes the file, once the globals are mapped from it no more. */
void leave_globals_file(void);

/* Writes segments to a file, each at its offset from start. */
int write_segments(const struct segment *list, int count, int fd, size_t start);
/* Copies a segment to memory that is zero. */
void copy_segment(const struct segment *, void *to);

#pragma GCC visibility pop

#endif
