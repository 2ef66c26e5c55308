/* What the files that take a program's annotations share. */
#ifndef FARSIDE_ANNOTATE_H
#define FARSIDE_ANNOTATE_H

#include "order.h"

/* Old libraries bring empty annotations of their own. */
#define ANNOTATION STANDS_IN
/* The function may have arguments and a result. It has nothing to tell this checker, or this checker has nothing to tell it. */
#define NOTHING(name) ANNOTATION uintptr_t name(void) { return 0; }

#define GIVE(object) farside_check_hand_over(CHECK_RELEASE, (uintptr_t)(object))
#define TAKE(object) farside_check_hand_over(CHECK_ACQUIRE, (uintptr_t)(object))
#define BEGIN(ignored) farside_check_ignore(ignored, 1)
#define END(ignored) farside_check_ignore(ignored, -1)

#endif
