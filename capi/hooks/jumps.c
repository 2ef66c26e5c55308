/* A long jump leaves functions unannounced. Nothing says how many, so the callers so far are forgotten, and not named wrongly. */
#include "check/hooks.h"

#define JUMP(name)                                                                                \
    _Noreturn void __real_##name(void *, int);                                                    \
    void __wrap_##name(void *place, int value) {                                                  \
        farside_check_thread->stack = (struct call_stack){0};                                     \
        __real_##name(place, value);                                                              \
    }

JUMP(longjmp) JUMP(_longjmp) JUMP(siglongjmp) JUMP(__longjmp_chk)
