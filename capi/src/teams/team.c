#include "teams/team.h"

#include "crossing/entry.h"
#include "memory/locate.h"

static shmem_team_t handle_for(call_t call, const struct group *group, int num_contexts, shmem_team_t parent) {
    if (!group->id) return SHMEM_TEAM_INVALID;
    struct object *team = new_team(group, num_contexts);
    if (!team) fail(call, "no memory for another team");
    team->is_of_shared = parent ? object_of(parent, TEAM)->is_of_shared : team->handle == (uintptr_t)SHMEM_TEAM_SHARED;
    return (shmem_team_t)team->handle;
}

void open_teams(call_t call, const struct group *world, const struct group *shared) {
    handle_for(call, world, 0, SHMEM_TEAM_INVALID);
    handle_for(call, shared, 0, SHMEM_TEAM_INVALID);
}

void close_teams(void) { delete_all_objects(); }

void fail_bad_team(call_t call, shmem_team_t team) {
    require_running(call);
    if (team == SHMEM_TEAM_INVALID) fail(call, "the team is SHMEM_TEAM_INVALID, which a split gives to the PEs that it leaves out");
    fail(call, "%p is not a team: it was destroyed, or never made", (void *)team);
}

/* Reports whether a handle is SHMEM_TEAM_INVALID, in the calls that allow it. */
static bool is_invalid(call_t call, shmem_team_t team) {
    require_running(call);
    return team == SHMEM_TEAM_INVALID;
}

int team_my_pe(call_t call, shmem_team_t team) { return is_invalid(call, team) ? -1 : group_of(call, team)->me; }

int team_n_pes(call_t call, shmem_team_t team) { return is_invalid(call, team) ? -1 : group_of(call, team)->size; }

int team_get_config(call_t call, shmem_team_t handle, long mask, shmem_team_config_t *config) {
    if (is_invalid(call, handle)) return -1;
    const struct object *team = team_of(call, handle);
    if (mask & ~(long)SHMEM_TEAM_NUM_CONTEXTS || (mask && !config)) return -1;
    if (mask) config->num_contexts = team->num_contexts;
    return 0;
}

/* Returns the job's number for a member, or -1. */
static int world_pe(const struct group *group, int member) {
    return member >= 0 && member < group->size ? pe_of(group, member) : -1;
}

int team_translate(call_t call, shmem_team_t from, int pe, shmem_team_t to) {
    if (is_invalid(call, from) || is_invalid(call, to)) return -1;
    const struct group *target = group_of(call, to);
    int world = world_pe(group_of(call, from), pe);
    int member = ((target->among && world >= 0 ? local_rank_of(world) : world) - target->start) / target->stride;
    return world >= 0 && world_pe(target, member) == world ? member : -1;
}

void *team_pointer(call_t call, shmem_team_t team, const void *address, int pe) {
    return is_invalid(call, team) ? NULL : pointer_on(call, address, world_pe(group_of(call, team), pe));
}

static int contexts_in(const shmem_team_config_t *config, long mask) {
    return config && mask & SHMEM_TEAM_NUM_CONTEXTS ? config->num_contexts : 0;
}

int split_strided(call_t call, shmem_team_t parent, int start, int stride, int size, const shmem_team_config_t *config, long mask,
                  shmem_team_t *child) {
    struct group group = {0};
    require_pointer(call, child, "new_team");
    uintptr_t id = is_invalid(call, parent) ? 0 : group_of(call, parent)->id;
    bool made = id && CORE(split_strided(call, id, start, stride, size, &group));
    *child = handle_for(call, &group, contexts_in(config, mask), parent);
    return made ? 0 : -1;
}

int split_2d(call_t call, shmem_team_t parent, int length, const shmem_team_config_t *row_config, long row_mask, shmem_team_t *row,
             const shmem_team_config_t *column_config, long column_mask, shmem_team_t *column) {
    struct group x = {0}, y = {0};
    require_pointer(call, row, "xaxis_team");
    require_pointer(call, column, "yaxis_team");
    uintptr_t id = is_invalid(call, parent) ? 0 : group_of(call, parent)->id;
    bool made = id && CORE(split_2d(call, id, length, &x, &y));
    *row = handle_for(call, &x, contexts_in(row_config, row_mask), parent);
    *column = handle_for(call, &y, contexts_in(column_config, column_mask), parent);
    return made ? 0 : -1;
}

void team_destroy(call_t call, shmem_team_t handle) {
    if (is_invalid(call, handle)) return;
    struct object *team = team_of(call, handle);
    CORE(destroy(call, team->group.id));
    delete_object(team);
}
