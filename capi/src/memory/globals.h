/* Making the program's globals symmetric. */
#ifndef FARSIDE_GLOBALS_H
#define FARSIDE_GLOBALS_H

#include "base/bridge.h"

#pragma GCC visibility push(hidden)

void share_globals(call_t);

/* For fork.c. It changes under lock_mapping. */
extern bool globals_are_symmetric;
/* From the start of that, neighbours may map the globals' file. */
extern bool globals_are_offered;

#pragma GCC visibility pop

#endif
