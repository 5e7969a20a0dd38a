/* Collectives by messages among the PEs of a circle, which are usually the node leaders. */
#ifndef PH_COLLECTIVE_CIRCLE_H
#define PH_COLLECTIVE_CIRCLE_H

#include "transport/collective/group.h"

void ph_circle_barrier(struct ph_group *, const struct ph_circle *);
void ph_circle_broadcast(struct ph_group *, const struct ph_circle *, void *buffer, size_t bytes,
                         int root);
void ph_circle_allreduce(struct ph_group *, const struct ph_circle *, void *dest,
                         const void *source, size_t count, const struct ph_reduction *);

/* Leaves in `prefix` the totals of the earlier PEs combined; the first PE's is untouched. Each
 * PE's `total` is overwritten. */
void ph_circle_prefix(struct ph_group *, const struct ph_circle *, void *prefix, void *total,
                      size_t count, const struct ph_reduction *);

/* PE i starts with the part of the buffer from offsets[i] to offsets[i + 1], and ends with all. */
void ph_circle_allgather(struct ph_group *, const struct ph_circle *, void *buffer,
                         const size_t *offsets);

/* The first moves only the blocks that cross between nodes. The second moves all, in fewer and
 * larger messages, which suits small blocks. */
void ph_circle_alltoall_pairwise(struct ph_group *, const struct ph_circle *, void *dest,
                                 const void *source, size_t block_bytes);
void ph_circle_alltoall_combining(struct ph_group *, const struct ph_circle *, void *dest,
                                  const void *source, size_t block_bytes);

#endif
