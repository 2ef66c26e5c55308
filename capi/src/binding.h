/* What a binding in another language needs to load and store its peers' memory
 * by itself. It is no public interface: such a binding is built with the library. */
#ifndef FARSIDE_BINDING_H
#define FARSIDE_BINDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct binding {
    unsigned first_near, direct_pes; /* so many PEs from the first may be loaded and stored */
    bool immediate;                  /* fence and quiet need only order this PE's stores */
    char *bells;                     /* RECORD_SIZE apart, by PE; an atomic rings its target's if that is odd */
    void (*ring)(uint32_t *bell);
    /* Finds the copy of a live block that the first PE of this host has, and the distance to the next. */
    char *(*first_copy)(const void *block, size_t *stride);
};

/* Describes the running job. */
__attribute__((visibility("default"))) struct binding farside_binding(void);

#endif
