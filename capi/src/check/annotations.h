/* What a checked program says of its own locks and races. The rest of it is in hooks.h. */
#ifndef FARSIDE_ANNOTATIONS_H
#define FARSIDE_ANNOTATIONS_H

#pragma GCC visibility push(hidden)

/* Records what farside_check_excuse was given before the check started. */
void note_early_excuses(void);

#pragma GCC visibility pop

#endif
