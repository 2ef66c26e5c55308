/* Waiting for room in a track. It is Recorder.MakeRoom of package trace, without entering the core: a hook may run inside the program's malloc. */
#ifndef FARSIDE_ROOM_H
#define FARSIDE_ROOM_H

#include "base/state.h"

#pragma GCC visibility push(hidden)

extern struct check_reader checker;

/* Raises the track's limit by half its length, once the checker has read that much, unless the job ends. */
void make_room(struct track *);

#pragma GCC visibility pop

#endif
