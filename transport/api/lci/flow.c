#include "transport/api/lci/flow.h"

size_t lci_window;
static size_t budget;

void lci_flow_configure(void)
{
    enum { FEWEST_SHARES = 8, FEWEST_MESSAGES = 16 };
    size_t full_packet = lci_cost(LCI_SEND_MEDIUM, LCI_PACKET_SIZE);
    size_t least = FEWEST_MESSAGES * full_packet;
    budget = LCI_SERVER_NUM_PKTS * full_packet;
    lci_window = ph_min(ph_max(budget / ph_max(ph_job.size, FEWEST_SHARES), least), PH_GIB);
}

/* Returns how much has gone; the rest fits in one message. */
static size_t send_pieces(LCI_device_t device, int rank, const char *body, size_t bytes)
{
    struct lci_header header = {.kind = LCI_PIECE, .device = device->number};
    size_t sent = 0;
    for (size_t most = ph_max_payload(rank); bytes - sent > most; sent += most)
        ph_send(device->context, rank, PH_SERVICE_LCI, &header, sizeof header, body + sent, most);
    return sent;
}

void lci_transmit(LCI_device_t device, int rank, const struct lci_header *header, const void *body,
                  size_t bytes)
{
    struct ph_context *context = device->context;
    ph_enter(context);
    lci_flow_spend(device, rank, header->kind, bytes);
    if (sizeof *header + bytes > PH_MAX_HEADER) {
        size_t sent = send_pieces(device, rank, body, bytes);
        body = (const char *)body + sent;
        bytes -= sent;
    }
    ph_send_urgent(context, rank, PH_SERVICE_LCI, header, sizeof *header, body, bytes);
    ph_leave(context);
}

void lci_notify(LCI_device_t device, int rank, enum lci_kind kind, uint32_t word)
{
    lci_transmit(device, rank,
                 &(struct lci_header){.kind = kind, .device = device->number, .word = word},
                 nullptr, 0);
}

/* Takes what is due off the peer's account, if it is worth a message. */
static size_t settle(LCI_device_t device, struct lci_peer *peer)
{
    if (ph_packets_taken(&device->packets, PH_PACKET_INCOMING) < (size_t)LCI_SERVER_NUM_PKTS)
        peer->owed_for_packets = 0;
    size_t withheld = peer->owed_for_packets + (device->waiting > budget ? peer->waiting : 0);
    if (peer->owed < withheld + lci_credit_step())
        return 0;
    size_t credit = ph_min(peer->owed - withheld, UINT32_MAX);
    peer->owed -= credit;
    return credit;
}

void lci_flow_return_credit(LCI_device_t device)
{
    enum { BATCH = 64 };
    struct {
        int rank;
        uint32_t credit;
    } due[BATCH];
    int count = 0;
    ph_lock(&device->lock);
    for (struct lci_peer **link = &SLIST_FIRST(&device->creditors), *peer;
         (peer = *link) && count < BATCH;) {
        due[count].rank = lci_rank_of(device, peer);
        due[count].credit = settle(device, peer);
        count += due[count].credit != 0;
        peer->is_creditor = peer->owed >= lci_credit_step();
        if (peer->is_creditor)
            link = &SLIST_NEXT(peer, in_creditors);
        else
            *link = SLIST_NEXT(peer, in_creditors);
    }
    atomic_store_explicit(&device->has_creditors, !SLIST_EMPTY(&device->creditors),
                          memory_order_relaxed);
    ph_unlock(&device->lock);
    for (int i = 0; i < count; i++)
        lci_notify(device, due[i].rank, LCI_CREDIT, due[i].credit);
}
