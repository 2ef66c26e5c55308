/* Loading the core. */
#ifndef FARSIDE_LOADER_H
#define FARSIDE_LOADER_H

#include "base/bridge.h"

#pragma GCC visibility push(hidden)

/* Loads the core and joins the job, unless that has been done. */
void attach(call_t);

#pragma GCC visibility pop

#endif
