/* Where a thread makes a call or an access. */
#ifndef FARSIDE_SITE_H
#define FARSIDE_SITE_H

#include "check/patch.h"

struct site {
    uintptr_t path[PATH_LENGTH]; /* return addresses, innermost first */
    const char *call;            /* or NULL */
    uint64_t hash;
};

#endif
