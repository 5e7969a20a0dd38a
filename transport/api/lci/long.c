#include "transport/api/lci/long.h"

#include "transport/api/lci/memory.h"

#include <string.h>

struct offer {
    struct ph_entry entry;
    struct lci_task task;
    struct lci_event event;
    uint32_t parts;
    struct ph_loan loans[];
};

struct pull {
    struct lci_delivery delivery; /* first, since flushing that frees all of this */
    struct lci_task task;
    struct ph_completion part_arrived;
    atomic_uint holds;
    LCI_device_t device;
    struct lci_receive receive;
    struct lci_arrival offer;
    alignas(8) char body[];
};

static void close_loans(const struct offer *offer)
{
    for (uint32_t i = 0; i < offer->parts; i++)
        ph_loan_close(&offer->loans[i]);
}

static void finish_offer(LCI_device_t device, struct lci_task *task)
{
    struct offer *offer = ph_container_of(task, struct offer, task);
    close_loans(offer);
    lci_signal(device, &offer->event);
    free(offer);
}

/* Returns the number for the receipt to quote, or 0 if none is needed. */
static uint32_t file_offer(LCI_device_t device, struct offer *offer, bool needs_receipt)
{
    uint32_t number = 0;
    ph_lock(&device->lock);
    if (needs_receipt) {
        while (!number || ph_table_find(&device->offers, number))
            number = ++device->last_offer;
        ph_table_add(&device->offers, &offer->entry, number);
    } else {
        lci_schedule(device, &offer->task, finish_offer);
    }
    ph_unlock(&device->lock);
    return number;
}

static struct offer *new_offer(const struct lci_event *event, uint32_t parts)
{
    struct offer *offer = ph_alloc(sizeof *offer + parts * sizeof *offer->loans);
    *offer = (struct offer){.event = *event, .parts = parts};
    return offer;
}

static void offer_data(LCI_device_t device, struct lci_header header, const struct lci_event *event)
{
    const LCI_request_t *request = &event->request;
    struct offer *offer = new_offer(event, 0);
    if (header.kind != LCI_PUT_LONG) /* A send must not complete before it is matched. */
        header.word = file_offer(device, offer, true);
    lci_transmit(device, request->rank, &header, request->data.lbuffer.address,
                 request->data.lbuffer.length);
    if (header.kind == LCI_PUT_LONG)
        file_offer(device, offer, false);
}

static void offer_parts(const char *call, LCI_device_t device, struct lci_header header,
                        const struct lci_event *event, const LCI_iovec_t *vector)
{
    header.parts = vector->count;
    struct offer *offer = new_offer(event, header.parts);
    size_t bytes = header.parts * sizeof(struct lci_part) + vector->piggy_back.length;
    struct lci_part *parts = ph_alloc(bytes);
    for (uint32_t i = 0; i < header.parts; i++) {
        const LCI_lbuffer_t *buffer = &vector->lbuffers[i];
        offer->loans[i] = buffer->length ? lci_lend(call, buffer) : (struct ph_loan){};
        parts[i] = (struct lci_part){offer->loans[i].key, offer->loans[i].address, buffer->length};
    }
    if (vector->piggy_back.length)
        memcpy(parts + header.parts, vector->piggy_back.address, vector->piggy_back.length);
    header.word = file_offer(device, offer, true);
    lci_transmit(device, event->request.rank, &header, parts, bytes);
    free(parts);
}

void lci_offer(const char *call, LCI_endpoint_t ep, enum lci_kind kind,
               const struct lci_event *event)
{
    struct lci_header header = lci_header(ep, kind, event->request.tag);
    LCI_data_t data = event->request.data;
    if (kind == LCI_PUT_VECTOR)
        offer_parts(call, ep->device, header, event, &data.iovec);
    else if (data.lbuffer.length > (size_t)LCI_PACKET_SIZE)
        offer_parts(call, ep->device, header, event,
                    &(LCI_iovec_t){.lbuffers = &data.lbuffer, .count = 1});
    else
        offer_data(ep->device, header, event);
}

void lci_offer_pulled(LCI_device_t device, uint32_t number)
{
    struct offer *offer = (struct offer *)ph_table_find(&device->offers, number);
    if (!offer)
        return;
    ph_table_remove(&device->offers, &offer->entry);
    lci_schedule(device, &offer->task, finish_offer);
}

static void withdraw(struct ph_entry *entry)
{
    close_loans((struct offer *)entry);
    free(entry);
}

void lci_offers_close(LCI_device_t device)
{
    ph_table_clear(&device->offers, withdraw);
}

static void finish_pull(LCI_device_t device, struct lci_task *task)
{
    struct pull *pull = ph_container_of(task, struct pull, task);
    int rank = pull->offer.rank;
    if (pull->offer.header.word)
        lci_notify(device, rank, LCI_RECEIPT, pull->offer.header.word);
    ph_lock(&device->lock);
    pull->delivery.ready = true;
    lci_deliveries_flush(device, &device->peers[rank]);
    device->pulls--;
    ph_unlock(&device->lock);
}

static void part_arrived(struct ph_completion *completion)
{
    struct pull *pull = ph_container_of(completion, struct pull, part_arrived);
    if (--pull->holds)
        return;
    LCI_device_t device = pull->device;
    ph_lock(&device->lock);
    lci_schedule(device, &pull->task, finish_pull);
    ph_unlock(&device->lock);
}

/* Each of these fills in the event, and returns where the parts go. */
static const LCI_lbuffer_t *place_buffer(struct pull *pull, size_t bytes)
{
    const struct lci_receive *receive = &pull->receive;
    lci_receive_check(receive, &pull->offer, bytes);
    LCI_request_t *request = &pull->delivery.event.request;
    request->type = LCI_LONG;
    request->data.lbuffer =
        receive->allocates ? lci_lbuffer_new(receive->call, bytes, PH_CACHE_LINE) : receive->buffer;
    request->data.lbuffer.length = bytes;
    return &request->data.lbuffer;
}

static const LCI_lbuffer_t *place_vector(struct pull *pull, const struct lci_part *parts, int count)
{
    size_t extra = pull->offer.bytes - count * sizeof *parts;
    LCI_iovec_t vector = {{memcpy(ph_alloc(extra), parts + count, extra), extra},
                          ph_alloc(count * sizeof(LCI_lbuffer_t)),
                          count};
    for (int i = 0; i < count; i++)
        vector.lbuffers[i] = lci_lbuffer_new(pull->receive.call, parts[i].bytes, PH_CACHE_LINE);
    pull->delivery.event.request.type = LCI_IOVEC;
    pull->delivery.event.request.data.iovec = vector;
    return vector.lbuffers;
}

static void get_parts(struct pull *pull, const struct lci_part *parts, int count,
                      const LCI_lbuffer_t *places)
{
    struct ph_context *context = pull->device->context;
    for (int i = 0; i < count; i++) {
        if (!parts[i].bytes)
            continue;
        pull->holds++;
        ph_enter(context);
        ph_get(context, &(struct ph_address){pull->offer.rank, parts[i].key, parts[i].address},
               places[i].address, parts[i].bytes, &pull->part_arrived);
        ph_leave(context);
    }
}

static void start_pull(LCI_device_t device, struct lci_task *task)
{
    struct pull *pull = ph_container_of(task, struct pull, task);
    const struct lci_part *parts = pull->offer.body;
    int count = (int)pull->offer.header.parts;
    if (pull->offer.header.kind == LCI_PUT_VECTOR) {
        get_parts(pull, parts, count, place_vector(pull, parts, count));
    } else if (count) {
        get_parts(pull, parts, count, place_buffer(pull, parts->bytes));
    } else {
        void *place = place_buffer(pull, pull->offer.bytes)->address;
        if (pull->offer.bytes)
            memcpy(place, pull->body, pull->offer.bytes);
    }
    if (--pull->holds == 0)
        finish_pull(device, task);
}

void lci_pull(LCI_device_t device, struct lci_receive receive, struct lci_arrival offer)
{
    struct pull *pull = ph_alloc(sizeof *pull + offer.bytes);
    *pull = (struct pull){.delivery.event = {receive.target, .allocated = receive.allocates},
                          .part_arrived = {part_arrived},
                          .holds = 1,
                          .device = device,
                          .receive = receive,
                          .offer = offer};
    pull->offer.body = memcpy(pull->body, offer.body, offer.bytes);
    lci_receive_describe(&pull->delivery.event.request, &receive, &offer);
    device->pulls++;
    lci_delivery_add(&device->peers[offer.rank], &pull->delivery);
    lci_schedule(device, &pull->task, start_pull);
}
