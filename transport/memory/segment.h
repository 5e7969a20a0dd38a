/* Memory that the PEs of a node share: memfds, passed over a socket, never named in /dev/shm. */
#ifndef PH_MEMORY_SEGMENT_H
#define PH_MEMORY_SEGMENT_H

#include <stddef.h>
#include <stdint.h>

/* The largest size that ulimit -f allows a segment. */
size_t ph_segment_size_limit(void);

/* A mapping can use huge pages only if it is aligned to them. */
size_t ph_huge_page_size(void);

/* A descriptor for zeroed memory that costs nothing until touched; -1 with errno on failure. */
int ph_segment_create(const char *name, size_t bytes);

/* Maps part of a segment at an aligned address, left out of core dumps; NULL on failure. */
void *ph_segment_map(int segment, size_t offset, size_t bytes, size_t alignment);

/* The node's first PE listens; the others connect with the name that this returns. */
uint64_t ph_segment_listen(void);
void ph_segment_connect(uint64_t name);

/* Collective over the node. Each PE offers a segment, or -1, and fills segments[node_size] with
 * descriptors of its own, or -1, which it must close. */
void ph_segment_share(int mine, int *segments);

#endif
