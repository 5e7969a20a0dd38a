/* The node's common segment. It starts with a header; blocks for inboxes and for collectives are
 * cut from the rest, and each starts zeroed. */
#ifndef PH_MEMORY_COMMONS_H
#define PH_MEMORY_COMMONS_H

#include <stddef.h>

/* Collective over the node. Returns a first block of that size, which all its PEs map. */
void *ph_commons_open(size_t first_bytes);

/* How many CPUs the node's PEs may run on, taken together. */
int ph_commons_cpu_count(void);

/* One PE reserves a block and tells others the offset; each of them maps it. */
size_t ph_commons_reserve(size_t bytes);
void *ph_commons_map(size_t offset, size_t bytes);

/* Gives a block and its memory back, once no PE uses it. */
void ph_commons_discard(size_t offset, size_t bytes);

#endif
