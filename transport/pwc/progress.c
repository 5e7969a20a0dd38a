/* Progress and waiting, and the calls that must not overlap with progress. */
#include "transport/base/system.h"
#include "transport/pwc/apply.h"
#include "transport/pwc/grant.h"
#include "transport/pwc/outbox.h"
#include "transport/pwc/stream.h"
#include "transport/pwc/watch.h"

#include <sys/mman.h>

enum { POLLS_PER_ARRIVAL = 8 };

static bool progress_port(struct ph_port *port, bool check)
{
    struct ph_backend *backend = port->backend;
    if (!backend)
        return false;
    if (!check && backend->ops->has_mail && !backend->ops->has_mail(backend) &&
        !atomic_load_explicit(&port->has_backlog, memory_order_relaxed))
        return false;
    if (!ph_try_lock(&port->lock))
        return false;
    bool worked = ph_port_progress(port);
    if (check)
        ph_watch_check(port);
    ph_unlock(&port->lock);
    return worked;
}

bool ph_progress_ports(void)
{
    bool check = atomic_load_explicit(&ph_helper.check_due, memory_order_relaxed) &&
                 atomic_exchange(&ph_helper.check_due, false);
    bool worked = progress_port(&ph_ports[PH_NODE_PORT], check);
    if (ph_unlikely(ph_ports[PH_GUEST_PORT].backend))
        worked |= progress_port(&ph_ports[PH_GUEST_PORT], check);
    return progress_port(&ph_ports[PH_NETWORK_PORT], check) || worked;
}

static void count_polls(unsigned count)
{
    atomic_store_explicit(&ph_helper.polls, ph_helper_polls() + count, memory_order_relaxed);
}

bool ph_progress(void)
{
    count_polls(1);
    return ph_progress_ports();
}

void ph_wait_step(struct ph_wait *wait)
{
    ph_tally_wait(true);
    if (!wait->flushed)
        wait->flushed = !ph_flush_all();
    if (!ph_progress()) {
        ph_backoff(&wait->backoff);
        return;
    }
    /* Where the kernel does the network's work inside our calls, a thread that waits all the time
     * still polls seldom. The helper must not take that for absence, and wake for each arrival. */
    count_polls(POLLS_PER_ARRIVAL);
    wait->backoff = (struct ph_backoff){0};
}

static void lock_ports(void)
{
    for (int i = 0; i < PH_PORTS; i++)
        ph_lock(&ph_ports[i].lock);
}

static void unlock_ports(void)
{
    for (int i = 0; i < PH_PORTS; i++)
        ph_unlock(&ph_ports[i].lock);
}

void ph_listen(enum ph_service service, ph_receiver *receiver)
{
    lock_ports();
    ph_apply_set_receiver(service, receiver);
    unlock_ports();
}

static void drain_port(struct ph_port *port)
{
    ph_lock(&port->lock);
    port->draining++;
    ph_watch_prompt(port);
    for (struct ph_wait wait = {0}; !ph_watch_settled(port); ph_lock(&port->lock)) {
        ph_unlock(&port->lock);
        ph_wait_step(&wait);
    }
    ph_watch_prompt(port);
    port->draining--;
    ph_unlock(&port->lock);
}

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
        drain_port(port);
}

static void unregister(struct ph_region *region, bool still_in_use)
{
    uint64_t key = ph_region_drop(region);
    if (!key)
        return;
    if (still_in_use)
        recall_grants(&ph_ports[PH_NETWORK_PORT], region, key);
    lock_ports();
    for (struct ph_port *port = ph_ports; port < ph_ports + PH_PORTS; port++) {
        ph_grant_revoke(port, region, key);
        if (ph_is_window(key)) /* Every PE closes it, and its key will be used again. */
            ph_grant_forget_all(port);
    }
    unlock_ports();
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

void ph_engine_drain(void)
{
    /* Threads that go on posting must not keep us here. */
    for (int tries = 0; tries < 100 && ph_flush_all(); tries++)
        ph_progress();
    for (struct ph_port *port = ph_ports; port < ph_ports + PH_PORTS; port++) {
        if (port->backend)
            drain_port(port);
    }
}
