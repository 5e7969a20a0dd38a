/* Packets: buffers of one size, aligned to a cache line, that are known by their address alone.
 * Each pool keeps those that it has used, so pools share a lock only while they grow. */
#ifndef PH_QUEUE_PACKET_H
#define PH_QUEUE_PACKET_H

#include "transport/base/lock.h"

#include <stddef.h>

/* Counted apart, so that a flood of arrivals cannot keep a program from replying. */
enum ph_packet_use { PH_PACKET_OUTGOING, PH_PACKET_INCOMING, PH_PACKET_USES };

struct ph_packet;

/* Empty when zeroed. */
struct ph_packet_pool {
    struct ph_lock lock;
    struct ph_packet *spare;
    atomic_size_t taken[PH_PACKET_USES];
};

/* The size is a multiple of the cache line. Closing frees every packet of every pool. */
void ph_packets_open(size_t packet_bytes);
void ph_packets_close(void);

/* NULL if `limit` packets are already taken for that use. */
void *ph_packet_take(struct ph_packet_pool *, enum ph_packet_use, size_t limit);

/* The packet that starts at this address, or NULL. */
struct ph_packet *ph_packet_find(const void *address);

/* Returns it to its pool; false if it was there already. */
bool ph_packet_release(struct ph_packet *);

static inline size_t ph_packets_taken(const struct ph_packet_pool *pool, enum ph_packet_use use)
{
    return atomic_load_explicit(&pool->taken[use], memory_order_relaxed);
}

#endif
