#include "transport/pwc/progress.h"

#include "transport/base/system.h"
#include "transport/pwc/apply.h"
#include "transport/pwc/outbox.h"
#include "transport/pwc/stream.h"
#include "transport/pwc/watch.h"

enum { POLLS_PER_ARRIVAL = 8, POLLS_PER_TURN = 64 };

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
    /* A thread that waits all the time still polls seldom, where it takes turns on its core or the
     * kernel does the network's work inside its calls. The helper must not take that for absence,
     * and wake for each arrival. */
    if (ph_progress()) {
        count_polls(POLLS_PER_ARRIVAL);
        wait->backoff = (struct ph_backoff){};
        return;
    }
    if (ph_backoff(&wait->backoff))
        count_polls(POLLS_PER_TURN);
}

void ph_ports_lock(void)
{
    for (int i = 0; i < PH_PORTS; i++)
        ph_lock(&ph_ports[i].lock);
}

void ph_ports_unlock(void)
{
    for (int i = 0; i < PH_PORTS; i++)
        ph_unlock(&ph_ports[i].lock);
}

void ph_listen(enum ph_service service, ph_receiver *receiver)
{
    ph_ports_lock();
    ph_apply_set_receiver(service, receiver);
    ph_ports_unlock();
}

void ph_port_drain(struct ph_port *port)
{
    ph_lock(&port->lock);
    port->draining++;
    ph_watch_prompt(port);
    for (struct ph_wait wait = {}; !ph_watch_settled(port); ph_lock(&port->lock)) {
        ph_unlock(&port->lock);
        ph_wait_step(&wait);
    }
    ph_watch_prompt(port);
    port->draining--;
    ph_unlock(&port->lock);
}

void ph_engine_drain(void)
{
    /* Threads that go on posting must not keep us here. */
    for (int tries = 0; tries < 100 && ph_flush_all(); tries++)
        ph_progress();
    for (struct ph_port *port = ph_ports; port < ph_ports + PH_PORTS; port++) {
        if (port->backend)
            ph_port_drain(port);
    }
}
