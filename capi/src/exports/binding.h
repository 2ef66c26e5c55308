/* What a binding in another language needs to load and store its peers' memory
 * by itself. It is no public interface: such a binding is built with the library. */
#ifndef FARSIDE_BINDING_H
#define FARSIDE_BINDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "observe/call_name.h"

struct binding {
    unsigned first_near, direct_pes; /* so many PEs from the first may be loaded and stored */
    bool all_direct;                  /* fence and quiet need only order this PE's stores */
    char *doorbells;                     /* PE_INFO_SIZE apart, by PE; an atomic rings its target's if that is odd */
    void (*ring)(uint32_t *doorbell);
    /* Finds the copy of a live block that the first PE of this host has, and the distance to the next. */
    char *(*first_copy)(const void *block, size_t *stride);

    /* A binding that counts its failed tests makes the next in C if asked is nonzero, or if the count is a multiple of polls_per_yield. */
    unsigned polls_per_yield;
    const uint32_t *asked;
    void (*set_failed_polls)(unsigned);

    bool traced, profiled, checked;
    const uint16_t *probes; /* nonzero while a tool is attached to one, and wants every call to come here */
    /* Has this thread's next call recorded under another name. */
    void (*rename_next)(struct call_name *);
    /* These enclose calls that make up one event, or none if there is no name. */
    void (*begin_whole)(struct call_name *, int category, int target, int64_t bytes);
    void (*end_whole)(void);
    /* Returns the tally of the call that has just ended, or NULL. Given a name, that call counts under it from now on. */
    struct tally *(*credit_last)(struct call_name *);
    struct account *accounts; /* the calling thread's, once it has made a profiled call */
    void (*note_own_access)(const char *call, const void *address, size_t size, bool stores);

    /* Has a function called, on a thread of the library's, when the job ends before its time. */
    void (*flush_at_ending)(void (*flush)(void));
};

/* Describes the running job. */
__attribute__((visibility("default"))) struct binding farside_binding(void);

#endif
