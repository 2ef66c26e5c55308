/* Teams. */
#ifndef FARSIDE_TEAM_H
#define FARSIDE_TEAM_H

#include "teams/handle.h"
#include "teams/round.h"

#pragma GCC visibility push(hidden)

void open_teams(call_t, const struct group *world, const struct group *shared);
void close_teams(void);

__attribute__((noreturn, cold)) void fail_bad_team(call_t, shmem_team_t);

INLINE struct object *team_of(call_t call, shmem_team_t handle) {
    struct object *team = object_of(handle, TEAM);
    if (UNLIKELY(!team || job.phase != RUNNING)) fail_bad_team(call, handle);
    return team;
}

INLINE const struct group *group_of(call_t call, shmem_team_t team) { return &team_of(call, team)->group; }

int team_my_pe(call_t, shmem_team_t);
int team_n_pes(call_t, shmem_team_t);
int team_get_config(call_t, shmem_team_t, long mask, shmem_team_config_t *);
int team_translate(call_t, shmem_team_t from, int pe, shmem_team_t to);
void *team_pointer(call_t, shmem_team_t, const void *address, int pe);
int split_strided(call_t, shmem_team_t parent, int start, int stride, int size, const shmem_team_config_t *, long mask,
                  shmem_team_t *child);
int split_2d(call_t, shmem_team_t parent, int length, const shmem_team_config_t *row_config, long row_mask, shmem_team_t *row,
             const shmem_team_config_t *column_config, long column_mask, shmem_team_t *column);
void team_destroy(call_t, shmem_team_t);

/* Kind is KIND_BARRIER or KIND_SYNC. */
INLINE int barrier(call_t call, const struct group *group, int kind) {
    meet(call, group, (struct signature){.what = (uint64_t)kind});
    return 0;
}

#pragma GCC visibility pop

#endif
