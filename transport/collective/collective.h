/* Collectives for every API, on any buffers and any set of PEs: inside each node first, then
 * between node leaders. Members call them in the same order, one at a time on a group; different
 * groups are independent. `call` names the user's call in messages. */
#ifndef PH_COLLECTIVE_COLLECTIVE_H
#define PH_COLLECTIVE_COLLECTIVE_H

#include "transport/base/waiting.h"
#include "transport/collective/reduction.h"

#include <stdint.h>

struct ph_group;

/* The ranks start, start + stride, ...; or, with a list, its entries at those places. */
struct ph_members {
    int start, stride, size;
    const int *list;
};

static inline int ph_member_rank(const struct ph_members *members, int index)
{
    int place = members->start + index * members->stride;
    return members->list ? members->list[place] : place;
}

/* Local and cheap; the first collective sets the group up. The id is the same on all members, and
 * differs from that of every other group of theirs. The list must outlive the group. */
struct ph_group *ph_group_create(uint64_t id, const struct ph_members *, int own_index);
void ph_group_destroy(struct ph_group *);

/* The subject is a group in whose collective the thread waits. */
ph_describer ph_describe_group;

/* Stores made before a barrier are visible after it; it does not complete puts. */
void ph_barrier(struct ph_group *, const char *call);

/* A barrier that matches only itself: a PE that leaves early is an error, and not a hang. */
void ph_farewell(struct ph_group *, const char *call);

/* The root may pass a NULL dest. */
void ph_broadcast(struct ph_group *, const char *call, void *dest, const void *source, size_t bytes,
                  int root);

/* Every member gets the same bits, in every run with the same placement. dest may be source. */
void ph_allreduce(struct ph_group *, const char *call, void *dest, const void *source, size_t count,
                  const struct ph_reduction *);

/* The exclusive form is for sums: member 0 gets zeros. dest may be source. */
void ph_scan(struct ph_group *, const char *call, void *dest, const void *source, size_t count,
             const struct ph_reduction *, bool exclusive);

/* Concatenates the sources in member order. In the second form their sizes may differ. */
void ph_allgather(struct ph_group *, const char *call, void *dest, const void *source,
                  size_t bytes);
void ph_allgather_varying(struct ph_group *, const char *call, void *dest, const void *source,
                          size_t bytes);

/* Block j of member i's source becomes block i of member j's dest. The buffers are distinct. */
void ph_alltoall(struct ph_group *, const char *call, void *dest, const void *source,
                 size_t block_bytes);

#endif
