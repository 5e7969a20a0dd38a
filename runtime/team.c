#include "runtime/team.h"

#include "runtime/context.h"
#include "runtime/handles.h"

#include <stdlib.h>

struct photon_shmem_team photon_shmem_team_world, photon_shmem_team_shared;

static struct ph_lock lock;
static LIST_HEAD(, team) teams;
static struct handle_pool handles;

int members_find(const struct ph_members *members, int rank)
{
    int place = members->list ? ph_node_index(rank) : rank; /* the only list is the node's */
    int distance = place - members->start;
    if (place < 0 || members->size == 1)
        return place >= 0 && distance == 0 ? 0 : -1;
    int index = distance / members->stride;
    return distance % members->stride == 0 && index >= 0 && index < members->size ? index : -1;
}

bool members_fit(const struct ph_members *members, int bound)
{
    int64_t last = members->start + ((int64_t)members->size - 1) * members->stride;
    return members->size >= 1 && (members->stride != 0 || members->size == 1) &&
           members->start >= 0 && members->start < bound && last >= 0 && last < bound;
}

static struct team *create(shmem_team_t handle, uint64_t id, const struct ph_members *members)
{
    struct team *team = ph_alloc(sizeof *team);
    *team = (struct team){
        .handle = handle, .members = *members, .id = id, .me = members_find(members, ph_job.rank)};
    team->group = ph_group_create(id, members, team->me);
    handle->state = team;
    ph_lock(&lock);
    LIST_INSERT_HEAD(&teams, team, in_all);
    ph_unlock(&lock);
    return team;
}

static bool is_predefined(shmem_team_t handle)
{
    return handle == SHMEM_TEAM_WORLD || handle == SHMEM_TEAM_SHARED;
}

static void destroy(struct team *team)
{
    contexts_close(team);
    ph_lock(&lock);
    LIST_REMOVE(team, in_all);
    ph_unlock(&lock);
    ph_group_destroy(team->group);
    team->handle->state = nullptr;
    if (!is_predefined(team->handle))
        handle_give(&handles, team->handle);
    free(team->peers);
    free(team);
}

void teams_open(void)
{
    create(SHMEM_TEAM_WORLD, ph_mix(runtime.epoch, 'W'),
           &(struct ph_members){0, 1, ph_job.size, nullptr});
    create(SHMEM_TEAM_SHARED, ph_mix(runtime.epoch, 'S'),
           &(struct ph_members){0, 1, ph_job.node_size, ph_job.node_ranks});
}

void teams_quiet(void)
{
    for (const struct team *team = LIST_FIRST(&teams); team; team = LIST_NEXT(team, in_all))
        contexts_quiet(team);
}

void teams_close(void)
{
    for (struct team *team = LIST_FIRST(&teams), *next; team; team = next) {
        next = LIST_NEXT(team, in_all);
        destroy(team);
    }
}

void team_destroy(const char *call, shmem_team_t handle)
{
    if (!handle)
        return;
    struct team *team = team_of(call, handle);
    if (!team)
        ph_fatal(call, "this team has already been destroyed; destroy each team once");
    if (is_predefined(handle))
        ph_fatal(call, "a predefined team cannot be destroyed; pass a team made by a split");
    destroy(team);
}

int team_my_pe(const char *call, shmem_team_t handle)
{
    const struct team *team = team_of(call, handle);
    return team ? team->me : -1;
}

int team_n_pes(const char *call, shmem_team_t handle)
{
    const struct team *team = team_of(call, handle);
    return team ? team->members.size : -1;
}

int team_translate(const char *call, shmem_team_t from_handle, int pe, shmem_team_t to_handle)
{
    const struct team *from = team_of(call, from_handle);
    const struct team *to = team_of(call, to_handle);
    if (!from || !to || pe < 0 || pe >= from->members.size)
        return -1;
    return members_find(&to->members, ph_member_rank(&from->members, pe));
}

int team_get_config(const char *call, shmem_team_t handle, long mask, shmem_team_config_t *config)
{
    const struct team *team = team_of(call, handle);
    if (!team || (mask && !config))
        return -1;
    if (mask & SHMEM_TEAM_NUM_CONTEXTS)
        config->num_contexts = team->num_contexts;
    return 0;
}

static bool order_is_valid(struct team_order order)
{
    return !(order.mask & SHMEM_TEAM_NUM_CONTEXTS) ||
           (order.config && order.config->num_contexts >= 0);
}

static void split(struct team *parent, struct ph_members triplet, struct team_order order)
{
    const struct ph_members *of = &parent->members;
    struct ph_members members = {.start = of->start + triplet.start * of->stride,
                                 .stride = triplet.size > 1 ? triplet.stride * of->stride : 1,
                                 .size = triplet.size,
                                 .list = of->list};
    uint64_t id = ph_mix(parent->id, parent->splits++);
    if (members_find(&members, ph_job.rank) < 0)
        return;
    *order.handle = handle_take(&handles, sizeof **order.handle);
    struct team *team = create(*order.handle, id, &members);
    if (order.mask & SHMEM_TEAM_NUM_CONTEXTS)
        team->num_contexts = order.config->num_contexts;
}

int team_split_strided(const char *call, shmem_team_t handle, struct ph_members triplet,
                       struct team_order order)
{
    struct team *parent = team_of(call, handle);
    *order.handle = SHMEM_TEAM_INVALID;
    if (!parent || !members_fit(&triplet, parent->members.size) || !order_is_valid(order))
        return -1;
    split(parent, triplet, order);
    return 0;
}

int team_split_2d(const char *call, shmem_team_t handle, int xrange, struct team_order x,
                  struct team_order y)
{
    struct team *parent = team_of(call, handle);
    *x.handle = *y.handle = SHMEM_TEAM_INVALID;
    if (!parent || xrange < 1 || !order_is_valid(x) || !order_is_valid(y))
        return -1;
    int size = parent->members.size;
    xrange = (int)ph_min(xrange, size);
    int column = parent->me % xrange;
    int row_start = parent->me - column;
    split(parent, (struct ph_members){row_start, 1, (int)ph_min(xrange, size - row_start), nullptr},
          x);
    split(parent, (struct ph_members){column, xrange, (size - column - 1) / xrange + 1, nullptr},
          y);
    return 0;
}
