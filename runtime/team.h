/* Teams. Splitting needs no communication: every PE works out the same members and id. */
#ifndef RUNTIME_TEAM_H
#define RUNTIME_TEAM_H

#include "runtime/runtime.h"
#include "transport/collective/collective.h"

struct team {
    shmem_team_t handle;
    struct ph_members members;
    int me;
    struct ph_group *group;
    uint64_t id, splits;
    int num_contexts;
    struct photon_shmem_peer *peers; /* by team PE; made for the first context */
    LIST_HEAD(, context) contexts;
    LIST_ENTRY(team) in_all;
};

/* What the caller asks of a new team, and where its handle goes. */
struct team_order {
    const shmem_team_config_t *config;
    long mask;
    shmem_team_t *handle;
};

void teams_open(void);
void teams_close(void);

/* Completes the operations of every context. */
void teams_quiet(void);

/* NULL for SHMEM_TEAM_INVALID and for a team that has been destroyed. */
static inline struct team *team_of(const char *call, shmem_team_t handle)
{
    runtime_require(call);
    return handle ? handle->state : nullptr;
}

/* The index of a world PE among the members, or -1. */
int members_find(const struct ph_members *, int rank);

/* Whether the triplet picks distinct places below `bound`. */
bool members_fit(const struct ph_members *, int bound);

int team_my_pe(const char *call, shmem_team_t);
int team_n_pes(const char *call, shmem_team_t);
int team_translate(const char *call, shmem_team_t from, int pe, shmem_team_t to);
int team_get_config(const char *call, shmem_team_t, long mask, shmem_team_config_t *);
int team_split_strided(const char *call, shmem_team_t, struct ph_members triplet,
                       struct team_order);
int team_split_2d(const char *call, shmem_team_t, int xrange, struct team_order x,
                  struct team_order y);
void team_destroy(const char *call, shmem_team_t);

#endif
