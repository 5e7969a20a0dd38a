#include "transport/queue/packet.h"

#include "transport/base/arithmetic.h"
#include "transport/base/error.h"

#include <stdlib.h>

enum { FIRST_CHUNK = 64, MAX_CHUNKS = 32 };

/* Apart from the data, where a program's overrun cannot reach it. */
struct ph_packet {
    alignas(PH_CACHE_LINE) char *address;
    struct ph_packet_pool *pool;
    struct ph_packet *next;
    enum ph_packet_use use;
    bool taken;
};

/* Each chunk is twice the one before, so few have to be searched. Untouched pages cost nothing. */
static struct chunk {
    char *memory;
    struct ph_packet *packets;
    atomic_size_t used;
} chunks[MAX_CHUNKS];
static atomic_uint chunk_count;
static struct ph_lock growth_lock;
static size_t packet_size;

void ph_packets_open(size_t packet_bytes)
{
    packet_size = packet_bytes;
}

void ph_packets_close(void)
{
    for (; chunk_count; chunk_count--) {
        struct chunk *chunk = &chunks[chunk_count - 1];
        free(chunk->memory);
        free(chunk->packets);
        chunk->used = 0;
    }
}

static size_t capacity_of(unsigned chunk)
{
    return (size_t)FIRST_CHUNK << chunk;
}

static struct ph_packet *make_packet(struct ph_packet_pool *pool)
{
    ph_lock(&growth_lock);
    unsigned count = chunk_count;
    if (!count || chunks[count - 1].used == capacity_of(count - 1)) {
        chunks[count].memory = ph_alloc_aligned(PH_CACHE_LINE, capacity_of(count) * packet_size);
        chunks[count].packets =
            ph_alloc_aligned(PH_CACHE_LINE, capacity_of(count) * sizeof(struct ph_packet));
        chunk_count = ++count;
    }
    struct chunk *chunk = &chunks[count - 1];
    struct ph_packet *packet = &chunk->packets[chunk->used];
    *packet =
        (struct ph_packet){.address = chunk->memory + chunk->used * packet_size, .pool = pool};
    chunk->used++;
    ph_unlock(&growth_lock);
    return packet;
}

void *ph_packet_take(struct ph_packet_pool *pool, enum ph_packet_use use, size_t limit)
{
    void *address = nullptr;
    ph_lock(&pool->lock);
    size_t taken = ph_packets_taken(pool, use);
    if (taken < limit) {
        struct ph_packet *packet = pool->spare ? pool->spare : make_packet(pool);
        pool->spare = packet->next;
        packet->use = use;
        packet->taken = true;
        address = packet->address;
        atomic_store_explicit(&pool->taken[use], taken + 1, memory_order_relaxed);
    }
    ph_unlock(&pool->lock);
    return address;
}

struct ph_packet *ph_packet_find(const void *address)
{
    for (const struct chunk *chunk = chunks, *end = chunks + chunk_count; chunk < end; chunk++) {
        size_t offset = (uintptr_t)address - (uintptr_t)chunk->memory;
        if (offset < chunk->used * packet_size)
            return offset % packet_size ? nullptr : &chunk->packets[offset / packet_size];
    }
    return nullptr;
}

bool ph_packet_release(struct ph_packet *packet)
{
    struct ph_packet_pool *pool = packet->pool;
    ph_lock(&pool->lock);
    bool taken = packet->taken;
    if (taken) {
        packet->taken = false;
        packet->next = pool->spare;
        pool->spare = packet;
        atomic_store_explicit(&pool->taken[packet->use], ph_packets_taken(pool, packet->use) - 1,
                              memory_order_relaxed);
    }
    ph_unlock(&pool->lock);
    return taken;
}
