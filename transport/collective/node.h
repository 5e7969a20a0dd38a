/* Collectives among a group's members on one node. Small data goes through the board; large data
 * is read where it lies if every buffer is mapped, and through the board in chunks if not.
 * Members are local indices. Each also works for a lone member. */
#ifndef PH_COLLECTIVE_NODE_H
#define PH_COLLECTIVE_NODE_H

#include "transport/collective/group.h"

void ph_node_barrier(struct ph_group *);
void ph_node_broadcast(struct ph_group *, void *dest, const void *source, size_t bytes, int root);
void ph_node_allreduce(struct ph_group *, void *dest, const void *source, size_t count,
                       const struct ph_reduction *);
void ph_node_scan(struct ph_group *, void *dest, const void *source, size_t count,
                  const struct ph_reduction *, bool exclusive);

/* Member i's source lands between dest + offsets[i] and dest + offsets[i + 1]. */
void ph_node_allgather(struct ph_group *, void *dest, const void *source, const size_t *offsets);

/* Moves only the blocks that belong to local members, in buffers laid out for the whole group. */
void ph_node_alltoall(struct ph_group *, void *dest, const void *source, size_t block_bytes);

#endif
