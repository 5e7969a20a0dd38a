/* Takes memory out of the peers' reach. */
#include "transport/pwc/grant.h"
#include "transport/pwc/outbox.h"
#include "transport/pwc/progress.h"

#include <sys/mman.h>

/* A transfer with a dead key would break the connection. A peer acknowledges the recall behind the
 * writes that it has made, and its later ones are messages, which can be dropped. */
static void recall_grants(struct ph_port *port, const struct ph_region *region, uint64_t key)
{
    static const struct ph_record recall = {.kind = PH_RECORD_RECALL};
    ph_lock(&port->lock);
    bool granted = ph_grant_was_issued(port, region, key);
    for (struct ph_peer *peer = LIST_FIRST(&port->peers); granted && peer;
         peer = LIST_NEXT(peer, in_port))
        ph_outbox_send(peer, &recall, sizeof recall, 0);
    ph_unlock(&port->lock);
    if (granted)
        ph_port_drain(port);
}

static void unregister(struct ph_region *region, bool still_in_use)
{
    uint64_t key = ph_region_drop(region);
    if (!key)
        return;
    if (still_in_use)
        recall_grants(&ph_ports[PH_NETWORK_PORT], region, key);
    struct ph_backend *node = ph_ports[PH_NODE_PORT].backend;
    if (node && node->ops->await_copies)
        node->ops->await_copies(node, key);
    ph_ports_lock();
    for (struct ph_port *port = ph_ports; port < ph_ports + PH_PORTS; port++) {
        ph_grant_revoke(port, region, key);
        if (ph_is_window(key)) /* Every PE closes it, and its key will be used again. */
            ph_grant_forget_all(port);
    }
    ph_ports_unlock();
    ph_region_free(region);
}

void ph_unregister(struct ph_region *region)
{
    unregister(region, false);
}

void ph_abandon(struct ph_region *region)
{
    ph_region_note_abandoned(region->key);
    unregister(region, true);
}

bool ph_window_discard(enum ph_window window, size_t offset, size_t bytes)
{
    struct ph_port *network = &ph_ports[PH_NETWORK_PORT];
    char *base = ph_region_slots()[window].base;
    bool complete = true;
    ph_lock(&network->lock);
    for (size_t end = offset + bytes, run; offset < end; offset += run) {
        bool pinned;
        run = ph_min(end - offset, ph_grant_pinned_run(network, window, offset, &pinned));
        complete &= !pinned && madvise(base + offset, run, MADV_REMOVE) == 0;
    }
    ph_unlock(&network->lock);
    return complete;
}
