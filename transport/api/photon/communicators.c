#include "transport/api/photon/communicators.h"

#include "transport/collective/deferred.h"

#include <stdlib.h>

static struct ph_lock lock;
static struct communicator **by_handle; /* less one */
static size_t count_made;
static struct ph_table by_members;
static uint64_t starts;

/* With the lock held. Members agree on the id without a word, since they count alike. */
static struct communicator *find_or_add(const int *ranks, int size, int me, bool named)
{
    size_t list_bytes = ranks ? size * sizeof *ranks : 0;
    uint64_t digest = ph_mix_bytes(ph_mix(PH_SERVICE_PHOTON, starts), ranks, list_bytes);
    uint64_t twins = 0;
    for (struct ph_entry *entry = ph_table_find(&by_members, digest); entry;
         entry = ph_table_next(entry), twins++) {
        if (!named && !((struct communicator *)entry)->named)
            return (struct communicator *)entry;
    }
    struct communicator *added = ph_alloc(sizeof *added + list_bytes);
    *added = (struct communicator){
        .handle = (photonComm)++count_made, .size = size, .me = me, .named = named};
    struct ph_members members = {.stride = 1, .size = size};
    if (ranks)
        members.list = memcpy(added->ranks, ranks, list_bytes);
    added->group = ph_group_create(ph_mix(digest, twins), &members, me);
    ph_table_add(&by_members, &added->entry, digest);
    by_handle = ph_realloc(by_handle, count_made * sizeof *by_handle);
    return by_handle[count_made - 1] = added;
}

void communicators_open(void)
{
    ph_lock(&lock);
    starts++;
    find_or_add(nullptr, ph_job.size, ph_job.rank, true);
    ph_unlock(&lock);
}

/* A cancelled collective may never end, and keeps its group. */
static void destroy(struct ph_entry *entry)
{
    struct communicator *communicator = (struct communicator *)entry;
    if (ph_deferred_has_calls(communicator->group))
        return;
    ph_group_destroy(communicator->group);
    free(communicator);
}

void communicators_close(void)
{
    ph_lock(&lock);
    ph_table_clear(&by_members, destroy);
    count_made = 0;
    ph_unlock(&lock);
}

struct communicator *communicator_of(photonComm handle)
{
    size_t index = (uintptr_t)handle - 1;
    ph_lock(&lock);
    struct communicator *found = index < count_made ? by_handle[index] : nullptr;
    ph_unlock(&lock);
    return found;
}

/* The place of the first entry that is no rank or is repeated, or `count`. */
static int first_fault(const int *ranks, int count)
{
    bool *seen = ph_alloc_zeroed(ph_job.size, sizeof *seen);
    int place = 0;
    for (; place < count && (unsigned)ranks[place] < (unsigned)ph_job.size && !seen[ranks[place]];
         place++)
        seen[ranks[place]] = true;
    free(seen);
    return place;
}

int communicator_create(const char *call, const int *ranks, int count, int total, bool named,
                        photonComm *handle)
{
    int status = api_check_result(call, handle);
    if (status)
        return status;
    *handle = nullptr;
    if (!ranks || count < 1 || count > total || total != ph_job.size)
        return REFUSE(call, "%d active ranks of %d make no communicator; pass 1 to %d ranks of %d",
                      ranks ? count : 0, total, ph_job.size, ph_job.size);
    int fault = first_fault(ranks, count);
    if (fault < count)
        return REFUSE(call, "active[%d] is %d; list ranks from 0 to %d, each once", fault,
                      ranks[fault], ph_job.size - 1);
    for (int me = 0; me < count; me++) {
        if (ranks[me] != ph_job.rank)
            continue;
        ph_lock(&lock);
        *handle = find_or_add(ranks, count, me, named)->handle;
        ph_unlock(&lock);
    }
    return PHOTON_OK;
}

int photon_collective_comm_create(void *active, int num_active, int total, photonComm *c)
{
    PH_PROFILED(__func__);
    return communicator_create(__func__, active, num_active, total, true, c);
}
