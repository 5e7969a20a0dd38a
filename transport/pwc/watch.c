#include "transport/pwc/watch.h"

#include "transport/pwc/helper.h"

/* When a PE dies its launcher says so, and better than we could; it gets this long. */
enum { GRACE_CHECKS = 2 * PH_CHECKS_PER_SECOND };

static int timeout_seconds;

void ph_watch_set_timeout(int seconds)
{
    timeout_seconds = seconds;
}

void ph_watch_start(struct ph_peer *peer)
{
    peer->watched = true;
    peer->stuck_checks = 0;
    LIST_INSERT_HEAD(&peer->port->watch, peer, in_watch);
    atomic_store(&peer->port->has_watch, true);
    ph_helper_notify();
}

static bool awaits_answer(const struct ph_peer *peer)
{
    return peer->answer_bytes_due > 0 || peer->reads_in_flight || peer->writes_in_flight;
}

static bool awaits_anything(const struct ph_peer *peer)
{
    return awaits_answer(peer) ||
           (!peer->exited && (peer->backlogged || peer->link.sent != peer->link.acknowledged));
}

static void exchange_reports(struct ph_peer *peer, bool ask)
{
    ask &= peer->link.sent != peer->link.acknowledged;
    if (ask || peer->link.received != peer->link.reported)
        ph_link_signal(peer, ask ? PH_LINK_REPORT_NOW : 0);
}

static bool has_timed_out(const struct ph_peer *peer)
{
    return timeout_seconds &&
           peer->stuck_checks / PH_CHECKS_PER_SECOND >= (unsigned)timeout_seconds;
}

static void end_job_if_lost(const struct ph_peer *peer)
{
    const struct ph_backend *backend = peer->port->backend;
    bool gone = peer->stuck_checks > GRACE_CHECKS && !peer->port->draining;
    if (gone && peer->exited)
        ph_fatal(PH_ENGINE,
                 "PE %d has exited, but an operation on its memory is unfinished; "
                 "synchronize before exiting",
                 peer->rank);
    if (gone && peer->failure)
        ph_fatal(PH_ENGINE,
                 "cannot reach PE %d over %s: %s; check that it is running and that the "
                 "hosts can reach each other there, or set PHOTON_INTERFACE",
                 peer->rank, backend->description, peer->failure);
    if (!backend->local && has_timed_out(peer))
        ph_fatal(PH_ENGINE,
                 "PE %d has not answered for %d seconds over %s; check the link and "
                 "firewalls, set PHOTON_INTERFACE, or raise PHOTON_TIMEOUT if that PE is stopped",
                 peer->rank, timeout_seconds, backend->description);
}

static void check_peer(struct ph_peer *peer)
{
    struct ph_backend *backend = peer->port->backend;
    if (backend->ops->has_exited && backend->ops->has_exited(backend, peer->handle))
        peer->exited = true;
    if (backend->ops->has_moved && backend->ops->has_moved(backend, peer->handle))
        peer->advanced = true;
    peer->stuck_checks = peer->advanced || !awaits_anything(peer) ? 0 : peer->stuck_checks + 1;
    peer->advanced = false;
    /* Asking also makes a broken connection show. */
    exchange_reports(peer, peer->stuck_checks % (PH_CHECKS_PER_SECOND / 2) == 4);
    if (ph_is_guest(peer->rank))
        ph_guest_check(peer, has_timed_out(peer));
    else
        end_job_if_lost(peer);
    if (!awaits_anything(peer) && (peer->exited || peer->link.received == peer->link.reported)) {
        peer->watched = false;
        LIST_REMOVE(peer, in_watch);
    }
}

void ph_watch_check(struct ph_port *port)
{
    for (struct ph_peer *peer = LIST_FIRST(&port->watch), *next; peer; peer = next) {
        next = LIST_NEXT(peer, in_watch);
        check_peer(peer);
    }
    atomic_store(&port->has_watch, !LIST_EMPTY(&port->watch));
}

void ph_watch_prompt(struct ph_port *port)
{
    for (struct ph_peer *peer = LIST_FIRST(&port->watch); peer; peer = LIST_NEXT(peer, in_watch))
        exchange_reports(peer, true);
}

bool ph_watch_settled(const struct ph_port *port)
{
    for (struct ph_peer *peer = LIST_FIRST(&port->watch); peer; peer = LIST_NEXT(peer, in_watch)) {
        if (awaits_anything(peer) && !peer->exited && !peer->failure)
            return false;
    }
    return true;
}
