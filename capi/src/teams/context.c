#include "teams/context.h"

#include "crossing/entry.h"
#include "teams/team.h"

static struct object *context_of(call_t call, shmem_ctx_t handle) {
    struct object *context = object_of(handle, CONTEXT);
    require_running(call);
    if (UNLIKELY(handle == SHMEM_CTX_INVALID)) fail(call, "the context is SHMEM_CTX_INVALID");
    if (UNLIKELY(!context)) fail(call, "%p is not a context: it or its team was destroyed, or it was never made", (void *)handle);
    return context;
}

static uint32_t id_of(call_t call, shmem_ctx_t handle) {
    require_running(call);
    return handle == SHMEM_CTX_DEFAULT ? 0 : (uint32_t)(context_of(call, handle)->handle % HANDLE_ENTRIES);
}

struct route route_on_context(call_t call, shmem_ctx_t handle, int pe) {
    const struct group *team = &context_of(call, handle)->group;
    if (UNLIKELY((unsigned)pe >= (unsigned)team->size)) fail(call, "PE %d is outside the context's team of %d PEs", pe, team->size);
    return (struct route){pe_of(team, pe), (uint32_t)((uintptr_t)handle % HANDLE_ENTRIES)};
}

/* The options only permit shortcuts, and none is needed. */
int context_create(call_t call, shmem_team_t team, shmem_ctx_t *handle) {
    require_running(call);
    require_pointer(call, handle, "ctx");
    struct object *context = team == SHMEM_TEAM_INVALID ? NULL : new_context(team_of(call, team));
    *handle = context ? (shmem_ctx_t)context->handle : SHMEM_CTX_INVALID;
    return context ? 0 : -1;
}

void context_destroy(call_t call, shmem_ctx_t context) {
    if (context == SHMEM_CTX_DEFAULT) fail(call, "SHMEM_CTX_DEFAULT cannot be destroyed");
    quiet(call, context);
    if (context != SHMEM_CTX_INVALID) delete_object(context_of(call, context));
}

int context_get_team(call_t call, shmem_ctx_t context, shmem_team_t *team) {
    require_running(call);
    require_pointer(call, team, "team");
    *team = context == SHMEM_CTX_INVALID   ? SHMEM_TEAM_INVALID
            : context == SHMEM_CTX_DEFAULT ? SHMEM_TEAM_WORLD
                                           : (shmem_team_t)context_of(call, context)->team->handle;
    return context == SHMEM_CTX_INVALID ? -1 : 0;
}

/* A session is a hint, so there is only the context to check. */
void context_session(call_t call, shmem_ctx_t context) {
    if (context != SHMEM_CTX_INVALID) id_of(call, context);
}

void fence(call_t call, shmem_ctx_t context) {
    if (context == SHMEM_CTX_INVALID) return;
    uint32_t id = id_of(call, context);
    if (!shmemx_try_fence(DIRECT_PATH)) CORE(fence(call, id));
}

void quiet_slowly(call_t call, shmem_ctx_t context) {
    if (context == SHMEM_CTX_INVALID) return;
    uint32_t id = id_of(call, context);
    CORE(quiet(call, id));
}

void quiet_on(call_t call, shmem_ctx_t context, const int *pes, size_t count) {
    if (context == SHMEM_CTX_INVALID) return;
    require_running(call);
    if (count > 0) require_pointer(call, pes, "target_pes");
    for (size_t i = 0; i < count; i++) require_pe(call, route_to(call, context, pes[i]).pe);
    uint32_t id = id_of(call, context);
    if (LIKELY(DIRECT.all_direct)) shmemx_full_fence();
    enum { BATCH = 256 };
    for (size_t done = 0, n; !DIRECT.all_direct && done < count; done += n) {
        int64_t in_world[BATCH];
        for (n = 0; n < BATCH && done + n < count; n++) in_world[n] = route_to(call, context, pes[done + n]).pe;
        CORE(quiet_on(call, id, in_world, n));
    }
}
