#include "transport/pwc/link.h"

#include "transport/pwc/apply.h"
#include "transport/pwc/outbox.h"
#include "transport/pwc/watch.h"

#include <stdlib.h>
#include <string.h>

enum {
    WINDOW = 1024 * 1024,
    REPORT_STEP = WINDOW / 4,
    MIN_WEIGHT = 4096, /* Even a tiny message fills a receive buffer. */
};

struct ph_early_message {
    struct ph_early_message *next;
    uint32_t position;
    size_t bytes;
    char data[];
};

static uint64_t own_secret;

void ph_link_set_secret(uint64_t secret)
{
    own_secret = secret;
}

static uint32_t weight(size_t bytes)
{
    return bytes ? (uint32_t)ph_max(bytes, MIN_WEIGHT) : 0;
}

static bool before(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b) < 0;
}

bool ph_link_has_credit(const struct ph_link *link)
{
    return link->sent - link->acknowledged < WINDOW;
}

static bool send_with_header(struct ph_peer *peer, unsigned flags, struct iovec *parts, int count,
                             size_t bytes)
{
    struct ph_link *link = &peer->link;
    struct ph_backend *backend = peer->port->backend;
    struct ph_link_header header = {link->secret, ph_job.rank, flags, link->sent, link->received};
    parts[0] = (struct iovec){&header, sizeof header};
    bool sent =
        backend->ops->send(backend, peer->handle, parts, count, sizeof header + bytes) == PH_DONE;
    parts[0].iov_base = nullptr;
    if (sent) {
        link->sent += weight(bytes);
        link->reported = link->received;
        link->report_wanted = false;
    }
    return sent;
}

bool ph_link_send(struct ph_peer *peer, struct iovec *parts, int count, size_t bytes)
{
    ph_watch(peer);
    return send_with_header(peer, peer->port->draining ? PH_LINK_REPORT_NOW : 0, parts, count,
                            bytes);
}

bool ph_link_signal(struct ph_peer *peer, unsigned flags)
{
    struct iovec header;
    return peer->exited || send_with_header(peer, flags, &header, 1, 0);
}

static void hold(struct ph_link *link, uint32_t position, const void *data, size_t bytes)
{
    struct ph_early_message **place = &link->early;
    while (*place && before((*place)->position, position))
        place = &(*place)->next;
    struct ph_early_message *message = ph_alloc(sizeof *message + bytes);
    *message = (struct ph_early_message){.next = *place, .position = position, .bytes = bytes};
    memcpy(message->data, data, bytes);
    *place = message;
}

/* Credit is counted first, so that it travels back with the answers. */
static void accept_message(struct ph_peer *peer, const void *data, size_t bytes)
{
    peer->link.received += weight(bytes);
    ph_apply_or_end_job(peer, data, bytes);
}

void ph_link_receive(const void *data, size_t bytes)
{
    const struct ph_link_header *header = data;
    if (bytes < sizeof *header || header->secret != own_secret ||
        header->rank >= (uint32_t)ph_job.size || ph_on_node((int)header->rank))
        return;
    bytes -= sizeof *header;
    struct ph_peer *peer = ph_peer_get((int)header->rank);
    struct ph_link *link = &peer->link;
    if (before(link->acknowledged, header->received) && !before(link->sent, header->received)) {
        link->acknowledged = header->received;
        peer->advanced = true;
    }
    link->report_wanted |= header->flags & PH_LINK_REPORT_NOW;
    peer->exited |= header->flags & PH_LINK_GOODBYE;

    if (bytes && header->position == link->received)
        accept_message(peer, header + 1, bytes);
    else if (bytes && before(link->received, header->position))
        hold(link, header->position, header + 1, bytes);
    while (link->early && link->early->position == link->received) {
        struct ph_early_message *message = link->early;
        link->early = message->next;
        accept_message(peer, message->data, message->bytes);
        free(message);
    }

    link->report_wanted |= link->received - link->reported >= REPORT_STEP;
    if (link->report_wanted)
        ph_outbox_pump(peer);
    ph_watch(peer);
}
