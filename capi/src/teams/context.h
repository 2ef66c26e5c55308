/* Contexts, and the calls that order and complete their operations. */
#ifndef FARSIDE_CONTEXT_H
#define FARSIDE_CONTEXT_H

#include "base/doorbell.h"
#include "base/failure.h"
#include "teams/handle.h"

#pragma GCC visibility push(hidden)

int context_create(call_t, shmem_team_t, shmem_ctx_t *);
void context_destroy(call_t, shmem_ctx_t);
int context_get_team(call_t, shmem_ctx_t, shmem_team_t *);
void context_session(call_t, shmem_ctx_t);
void fence(call_t, shmem_ctx_t);
void quiet_slowly(call_t, shmem_ctx_t);
void quiet_on(call_t, shmem_ctx_t, const int *pes, size_t count);

INLINE void quiet(call_t call, shmem_ctx_t context) {
    if (LIKELY(is_quiet() && (context == SHMEM_CTX_DEFAULT || object_of(context, CONTEXT)))) shmemx_full_fence();
    else quiet_slowly(call, context);
}

/* Returns the job's number for a PE of a context's team, or -1 if either is wrong. */
INLINE int pe_through(shmem_ctx_t context, int pe) {
    if (context == SHMEM_CTX_DEFAULT) return pe;
    const struct object *object = object_of(context, CONTEXT);
    return LIKELY(object && (unsigned)pe < (unsigned)object->group.size) ? pe_of(&object->group, pe) : -1;
}

/* Where an operation goes: a PE of the job, and the context's name in the core. */
struct route {
    int pe;
    uint32_t context;
};

struct route route_on_context(call_t, shmem_ctx_t, int pe);

INLINE struct route route_to(call_t call, shmem_ctx_t context, int pe) {
    return context == SHMEM_CTX_DEFAULT ? (struct route){pe, 0} : route_on_context(call, context, pe);
}

#pragma GCC visibility pop

#endif
