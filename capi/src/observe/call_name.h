#ifndef FARSIDE_CALL_NAME_H
#define FARSIDE_CALL_NAME_H

#include <stdint.h>

/* The name of one of a binding's own calls, in a trace. Its memory is never freed. */
struct call_name {
    uint32_t in_trace; /* zero at first */
    const char *text;
};

#endif
