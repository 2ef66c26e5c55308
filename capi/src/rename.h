/* Recording calls as another language's. See binding.h. */
#ifndef FARSIDE_RENAME_H
#define FARSIDE_RENAME_H

#include "binding.h"

#pragma GCC visibility push(hidden)

void rename_next(struct call_name *);
void begin_whole(struct call_name *, int category, int target, int64_t bytes);
void end_whole(void);

#pragma GCC visibility pop

#endif
