#include "transport/pwc/grant.h"

#include "transport/pwc/outbox.h"

#include <stdlib.h>

enum { CHUNK = 32 * 1024 * 1024, MAX_REMEMBERED = 1 << 16 };

struct ph_known_grant {
    struct ph_entry entry;
    int rank;
    uint64_t key;
    struct ph_grant grant;
    void *exposure; /* at the target */
    unsigned holds; /* there too: the table, and each transfer that has borrowed it */
};

struct grant_request {
    struct ph_completion answered;
    struct ph_peer *peer;
    uint64_t key, address;
    struct ph_grant grant;
};

static uint64_t hash_of(int rank, uint64_t key, uint64_t address)
{
    return ph_mix(ph_mix(rank, key), address / CHUNK);
}

static struct ph_known_grant *find(const struct ph_table *table, int rank, uint64_t key,
                                   uint64_t address)
{
    for (struct ph_entry *entry = ph_table_find(table, hash_of(rank, key, address)); entry;
         entry = ph_table_next(entry)) {
        struct ph_known_grant *known = (struct ph_known_grant *)entry;
        if (known->rank == rank && known->key == key &&
            address - known->grant.start < known->grant.size)
            return known;
    }
    return nullptr;
}

static struct ph_known_grant *add(struct ph_table *table, int rank, uint64_t key, uint64_t address,
                                  const struct ph_grant *grant)
{
    struct ph_known_grant *known = ph_alloc(sizeof *known);
    *known = (struct ph_known_grant){.rank = rank, .key = key, .grant = *grant, .holds = 1};
    ph_table_add(table, &known->entry, hash_of(rank, key, address));
    return known;
}

static struct ph_known_grant *expose(struct ph_port *port, const struct ph_region *region,
                                     uint64_t key, uint64_t address)
{
    struct ph_known_grant *known = find(&port->exposures, ph_job.rank, key, address);
    if (known)
        return known;
    uint64_t origin = ph_region_origin(region, key);
    uint64_t chunk = ph_round_down(address, CHUNK);
    /* Read-only pages cannot be pinned for writing, and must not take the others with them. */
    uint64_t writable = origin + ph_region_constant_bytes(region);
    bool constant = address < writable;
    struct ph_grant grant = {.start = ph_max(chunk, constant ? origin : writable)};
    grant.size = ph_min(chunk + CHUNK, constant ? writable : origin + region->size) - grant.start;
    void *exposure = nullptr;
    if (port->backend->ops->expose)
        exposure = port->backend->ops->expose(port->backend, region->base + (grant.start - origin),
                                              grant.size, &grant.remote);
    grant.usable = exposure != nullptr;
    known = add(&port->exposures, ph_job.rank, key, address, &grant);
    known->exposure = exposure;
    return known;
}

struct ph_grant ph_grant_issue(struct ph_port *port, const struct ph_region *region, uint64_t key,
                               uint64_t address)
{
    return expose(port, region, key, address)->grant;
}

struct ph_known_grant *ph_grant_borrow(struct ph_port *port, struct ph_transfer *transfer)
{
    /* A region whose key is live here is revoked only after the port's lock is released. */
    const struct ph_region *region = ph_region_find(transfer->local, transfer->bytes);
    uint64_t key = region ? region->key : 0;
    if (!key)
        return nullptr;
    uint64_t address = ph_region_origin(region, key) + ((char *)transfer->local - region->base);
    struct ph_known_grant *known = expose(port, region, key, address);
    transfer->bytes = ph_min(transfer->bytes, known->grant.start + known->grant.size - address);
    transfer->local_exposure = known->exposure;
    known->holds++;
    return known;
}

void ph_grant_return(struct ph_port *port, struct ph_known_grant *known)
{
    if (--known->holds)
        return;
    if (known->exposure)
        port->backend->ops->conceal(port->backend, known->exposure);
    free(known);
}

bool ph_grant_was_issued(const struct ph_port *port, const struct ph_region *region, uint64_t key)
{
    uint64_t origin = ph_region_origin(region, key);
    for (uint64_t address = origin; port->exposures.count && address < origin + region->size;
         address = ph_round_down(address, CHUNK) + CHUNK) {
        if (find(&port->exposures, ph_job.rank, key, address))
            return true;
    }
    return false;
}

static void revoke_range(struct ph_port *port, uint64_t key, uint64_t start, uint64_t end)
{
    for (uint64_t address = start; port->exposures.count && address < end;
         address = ph_round_down(address, CHUNK) + CHUNK) {
        struct ph_known_grant *known = find(&port->exposures, ph_job.rank, key, address);
        if (!known)
            continue;
        ph_table_remove(&port->exposures, &known->entry);
        ph_grant_return(port, known);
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
    const struct ph_known_grant *known = find(&port->exposures, ph_job.rank, key, address);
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
    const struct ph_known_grant *known = find(&peer->port->grants, peer->rank, key, address);
    return known ? &known->grant : nullptr;
}

static void take_answer(struct ph_completion *completion)
{
    struct grant_request *request = (struct grant_request *)completion;
    ph_grant_remember(request->peer, request->key, request->address, &request->grant);
    free(request);
}

void ph_grant_ask(struct ph_peer *peer, uint64_t key, uint64_t address)
{
    struct grant_request *request = ph_alloc(sizeof *request);
    *request = (struct grant_request){{take_answer}, peer, key, address, {}};
    struct ph_access_record record = {{.kind = PH_RECORD_KEY, .size = 1}, key, address};
    struct ph_request answer = {&request->grant, sizeof request->grant, &request->answered};
    if (!ph_outbox_try(peer, &record, sizeof record, nullptr, 0, &answer))
        free(request);
}
