#include "runtime/collective.h"

#include "runtime/backing.h"
#include "runtime/symmetric.h"
#include "transport/base/table.h"

#include <stdlib.h>

struct active_set {
    struct ph_entry entry;
    struct team team;
};

static struct ph_lock sets_lock;
static struct ph_table sets;

static const struct team *find_set(const struct ph_members *members, int me, uint64_t id)
{
    ph_lock(&sets_lock);
    struct active_set *set = (struct active_set *)ph_table_find(&sets, id);
    if (!set) {
        set = ph_alloc(sizeof *set);
        set->team =
            (struct team){.members = *members, .me = me, .group = ph_group_create(id, members, me)};
        ph_table_add(&sets, &set->entry, id);
    }
    ph_unlock(&sets_lock);
    return &set->team;
}

const struct team *collective_set(const char *call, int start, int log_stride, int size,
                                  const long *sync)
{
    const struct team *world = collective_team(call, SHMEM_TEAM_WORLD);
    if (!world ||
        (!runtime.any_pe_multithreaded && start == 0 && log_stride == 0 && size == ph_job.size))
        return world;
    bool stride_fits = size == 1 || (log_stride >= 0 && log_stride < 31);
    struct ph_members members = {start, size > 1 && stride_fits ? 1 << log_stride : 1, size,
                                 nullptr};
    if (!stride_fits || !members_fit(&members, ph_job.size))
        ph_fatal(call,
                 "the active set (start %d, log stride %d, size %d) is out of range; keep it "
                 "within PEs 0 to %d",
                 start, log_stride, size, ph_job.size - 1);
    int me = members_find(&members, ph_job.rank);
    if (me < 0)
        ph_fatal(call,
                 "this PE is not in the active set (start %d, log stride %d, size %d); call it "
                 "on the members only",
                 start, log_stride, size);
    uint64_t id = ph_mix(ph_mix(ph_mix(world->id, ~(uint64_t)start), members.stride), size);
    /* Threads may work on one set at once, and only their pSync tells them apart. */
    if (runtime.any_pe_multithreaded) {
        struct target target;
        symmetric_resolve(call, &target, SHMEM_CTX_DEFAULT, sync, sizeof *sync, ph_job.rank,
                          WRITES);
        id = ph_mix(ph_mix(id, target.remote.key), target.remote.address);
    }
    return find_set(&members, me, id);
}

static void free_set(struct ph_entry *entry)
{
    ph_group_destroy(((struct active_set *)entry)->team.group);
    free(entry);
}

void collective_forget_sets(void)
{
    ph_table_clear(&sets, free_set);
}

int collective_sync(const char *call, const struct team *team)
{
    if (team)
        ph_barrier(team->group, call);
    return team ? 0 : -1;
}

void collective_barrier(const char *call, const struct team *team)
{
    context_quiet_for_barrier(call);
    if (team && team->handle == SHMEM_TEAM_WORLD)
        backing_note_barrier();
    collective_sync(call, team);
}

static void check_buffers(const char *call, const void *dest, const void *source, size_t bytes)
{
    if (ph_unlikely(bytes > (size_t)1 << 56))
        ph_fatal(call, "the element count is negative or too large; pass the number of elements");
    if (ph_unlikely(bytes && (!dest || !source)))
        ph_fatal(call, "%s is NULL; pass symmetric memory", dest ? "source" : "dest");
}

static void broadcast(const char *call, const struct team *team, void *dest, const void *source,
                      size_t bytes, int root)
{
    if (root < 0 || root >= team->members.size)
        ph_fatal(call, "root %d is out of range; pass an index into the team or set, from 0 to %d",
                 root, team->members.size - 1);
    const void *used = team->me == root ? source : dest;
    check_buffers(call, team->me == root ? team : used, used, bytes);
    ph_broadcast(team->group, call, dest, source, bytes, root);
}

int collective_broadcast(const char *call, const struct team *team, void *dest, const void *source,
                         size_t bytes, int root)
{
    if (team)
        broadcast(call, team, dest, source, bytes, root);
    return team ? 0 : -1;
}

void collective_broadcast_to_others(const char *call, const struct team *team, void *dest,
                                    const void *source, size_t bytes, int root)
{
    if (team)
        broadcast(call, team, team->me == root ? nullptr : dest, source, bytes, root);
}

int collective_collect(const char *call, const struct team *team, void *dest, const void *source,
                       size_t bytes)
{
    if (!team)
        return -1;
    check_buffers(call, dest, source, bytes);
    ph_allgather_varying(team->group, call, dest, source, bytes);
    return 0;
}

int collective_fcollect(const char *call, const struct team *team, void *dest, const void *source,
                        size_t bytes)
{
    if (!team)
        return -1;
    check_buffers(call, dest, source, bytes);
    ph_allgather(team->group, call, dest, source, bytes);
    return 0;
}

int collective_alltoall(const char *call, const struct team *team, void *dest, const void *source,
                        const struct strides *strides)
{
    if (!team)
        return -1;
    size_t block = rma_bytes(strides->count, strides->width);
    size_t bytes = rma_bytes(block, team->members.size);
    size_t count = strides->count * team->members.size;
    check_buffers(call, dest, source, bytes);
    char *packed_source = strides->source != 1 || source == dest ? ph_alloc(bytes) : nullptr;
    char *packed_dest = strides->dest != 1 ? ph_alloc(bytes) : nullptr;
    if (packed_source)
        rma_copy_strided(packed_source, source,
                         &(struct strides){1, strides->source, strides->width, 1, count});
    ph_alltoall(team->group, call, packed_dest ? packed_dest : dest,
                packed_source ? packed_source : source, block);
    if (packed_dest)
        rma_copy_strided(dest, packed_dest,
                         &(struct strides){strides->dest, 1, strides->width, 1, count});
    free(packed_source);
    free(packed_dest);
    return 0;
}

int collective_reduce(const char *call, const struct team *team, void *dest, const void *source,
                      size_t count, const struct ph_reduction *reduction)
{
    if (!team)
        return -1;
    check_buffers(call, dest, source, rma_bytes(count, reduction->width));
    ph_allreduce(team->group, call, dest, source, count, reduction);
    return 0;
}

int collective_scan(const char *call, const struct team *team, void *dest, const void *source,
                    size_t count, const struct ph_reduction *reduction, bool exclusive)
{
    if (!team)
        return -1;
    check_buffers(call, dest, source, rma_bytes(count, reduction->width));
    ph_scan(team->group, call, dest, source, count, reduction, exclusive);
    return 0;
}

void collective_maxima(const char *call, uint64_t *words, size_t count)
{
    const struct team *world = SHMEM_TEAM_WORLD->state;
    ph_allreduce(world->group, call, words, words, count,
                 ph_reduction(PH_UNSIGNED, sizeof *words, PH_MAX));
}
