/* Making the program's globals symmetric. */
#ifndef FARSIDE_GLOBALS_H
#define FARSIDE_GLOBALS_H

#include "base/bridge.h"

#pragma GCC visibility push(hidden)

void share_globals(call_t);

/* For fork.c. The lock keeps forks apart from each other, and from the change of mapping. */
void lock_mapping(void);
void unlock_mapping(void);
extern bool remapped;
/* Moves all the bytes to or from the heap file, with SYS_pwrite64 or SYS_pread64. */
bool move_file_bytes(long system_call, char *memory, size_t bytes, size_t file_offset);

#pragma GCC visibility pop

#endif
