/* The records of one library call. An argument that the call itself will refuse leaves none. */
#ifndef FARSIDE_CHECK_CALL_H
#define FARSIDE_CHECK_CALL_H

#include "check/gather.h"
#include "check/whereabouts.h"

#pragma GCC visibility push(hidden)

/* RECORDING(log) { ... } makes one segment of what the thread has done, and what the block notes. */
#define RECORDING(log) for (struct log *log = begin_segment(); log; end_segment(log), close_log(), log = NULL)
struct log *begin_segment(void);

/* The blocks of a transfer's one end, in bytes. */
struct blocks {
    const void *start;
    size_t size;
    ptrdiff_t step;
    size_t count;
};

INLINE struct blocks whole(const void *start, size_t size) { return (struct blocks){start, size, size, 1}; }

#define LARGEST_PRIVATE ((size_t)1 << 36)
/* Reports whether blocks make sense, and lie within this PE's symmetric memory, or so many bytes of other memory. */
bool fits_on_own_pe(struct blocks, size_t room_if_private);

/* Returns a record of the current call, towards a PE of a context's team. Its kind is zero if there is no such PE. */
struct record towards(const struct log *, int kind, shmem_ctx_t, int pe);
/* Returns the type of an atomic's record. */
int atomic_type(int type, shmem_ctx_t);
/* Note an access to the target's copy, and to a buffer of the caller's. */
void note_remote(struct log *, struct record, struct blocks);
void note_buffer(struct log *, struct record, int kind, struct blocks);
void note_order(struct log *, int kind, shmem_ctx_t, int pe);
/* A collective starts with the first, and ends with the second. */
void note_arrival(struct log *, uint64_t team, size_t bytes, int flags);
void note_leaving(uint64_t team);

#pragma GCC visibility pop

#endif
