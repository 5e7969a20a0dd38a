#include "transport/pwc/grant.h"

#include <stdlib.h>

enum { CHUNK = 32 * 1024 * 1024, MAX_REMEMBERED = 1 << 16 };

struct known_grant {
    struct ph_entry entry;
    int rank;
    uint64_t key;
    struct ph_grant grant;
    void *exposure; /* at the target */
};

static uint64_t hash_of(int rank, uint64_t key, uint64_t address)
{
    return ph_mix(ph_mix(rank, key), address / CHUNK);
}

static struct known_grant *find(const struct ph_table *table, int rank, uint64_t key,
                                uint64_t address)
{
    for (struct ph_entry *entry = ph_table_find(table, hash_of(rank, key, address)); entry;
         entry = ph_table_next(entry)) {
        struct known_grant *known = (struct known_grant *)entry;
        if (known->rank == rank && known->key == key &&
            address - known->grant.start < known->grant.size)
            return known;
    }
    return NULL;
}

static struct known_grant *add(struct ph_table *table, int rank, uint64_t key, uint64_t address,
                               const struct ph_grant *grant)
{
    struct known_grant *known = ph_alloc(sizeof *known);
    *known = (struct known_grant){.rank = rank, .key = key, .grant = *grant};
    ph_table_add(table, &known->entry, hash_of(rank, key, address));
    return known;
}

struct ph_grant ph_grant_issue(struct ph_port *port, const struct ph_region *region, uint64_t key,
                               uint64_t address)
{
    struct known_grant *known = find(&port->exposures, ph_job.rank, key, address);
    if (known)
        return known->grant;
    uint64_t origin = ph_region_origin(region, key);
    uint64_t chunk = ph_round_down(address, CHUNK);
    /* Read-only pages cannot be pinned for writing, and must not take the others with them. */
    uint64_t writable = origin + ph_region_constant_bytes(region);
    bool constant = address < writable;
    struct ph_grant grant = {.start = ph_max(chunk, constant ? origin : writable)};
    grant.size = ph_min(chunk + CHUNK, constant ? writable : origin + region->size) - grant.start;
    void *exposure = NULL;
    if (port->backend->ops->expose)
        exposure = port->backend->ops->expose(port->backend, region->base + (grant.start - origin),
                                              grant.size, &grant.remote);
    grant.usable = exposure != NULL;
    add(&port->exposures, ph_job.rank, key, address, &grant)->exposure = exposure;
    return grant;
}

static void revoke_range(struct ph_port *port, uint64_t key, uint64_t start, uint64_t end)
{
    for (uint64_t address = start; port->exposures.count && address < end;
         address = ph_round_down(address, CHUNK) + CHUNK) {
        struct known_grant *known = find(&port->exposures, ph_job.rank, key, address);
        if (!known)
            continue;
        if (known->exposure)
            port->backend->ops->conceal(port->backend, known->exposure);
        ph_table_remove(&port->exposures, &known->entry);
        free(known);
    }
}

void ph_grant_revoke(struct ph_port *port, const struct ph_region *region, uint64_t key)
{
    uint64_t origin = ph_region_origin(region, key);
    uint64_t writable = origin + ph_region_constant_bytes(region);
    revoke_range(port, key, origin, writable);
    revoke_range(port, key, writable, origin + region->size);
}

size_t ph_grant_pinned_run(const struct ph_port *port, uint64_t key, uint64_t address, bool *pinned)
{
    *pinned = false;
    if (!port->backend || !port->backend->pins)
        return SIZE_MAX;
    const struct known_grant *known = find(&port->exposures, ph_job.rank, key, address);
    *pinned = known && known->exposure;
    return CHUNK - address % CHUNK;
}

static void free_known(struct ph_entry *entry)
{
    free(entry);
}

void ph_grant_forget_all(struct ph_port *port)
{
    ph_table_clear(&port->grants, free_known);
}

void ph_grant_remember(struct ph_peer *peer, uint64_t key, uint64_t address,
                       const struct ph_grant *grant)
{
    /* Programs that register around each transfer would otherwise fill memory with dead keys. */
    if (peer->port->grants.count >= MAX_REMEMBERED)
        ph_grant_forget_all(peer->port);
    add(&peer->port->grants, peer->rank, key, address, grant);
}

const struct ph_grant *ph_grant_recall(const struct ph_peer *peer, uint64_t key, uint64_t address)
{
    const struct known_grant *known = find(&peer->port->grants, peer->rank, key, address);
    return known ? &known->grant : NULL;
}
