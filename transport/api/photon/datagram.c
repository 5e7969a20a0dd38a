#include "transport/api/photon/datagram.h"

#include "transport/api/photon/requests.h"
#include "transport/api/photon/wire.h"

#include <arpa/inet.h>
#include <inttypes.h>

/* For a change of holder, the header's `command` says whether the sender joins. */
struct envelope {
    struct wire_header header;
    photon_addr address;
};

struct holder {
    struct ph_entry entry; /* under the address's digest */
    photon_addr address;
    int rank;
};

/* Becomes a request when a probe claims it. */
struct message {
    struct request request;
    TAILQ_ENTRY(message) by_age;
    photon_addr address;
    int rank;
    size_t bytes;
    char contents[];
};

static photon_addr prefix;
static struct ph_lock lock;
static struct ph_table holders;
static TAILQ_HEAD(, message) inbox = TAILQ_HEAD_INITIALIZER(inbox);

photon_addr datagram_port_address(int rank)
{
    photon_addr address = {.raw = {0xfe, 0x80}};
    address.global.proc_id = rank;
    return address;
}

static bool same(const photon_addr *a, const photon_addr *b)
{
    return memcmp(a->raw, b->raw, sizeof a->raw) == 0;
}

/* The rank whose port this is, or -1. */
static int port_owner(const photon_addr *address)
{
    photon_addr port = datagram_port_address((int)address->global.proc_id);
    return address->global.proc_id < (uint64_t)ph_job.size && same(address, &port)
               ? (int)address->global.proc_id
               : -1;
}

static photon_addr expanded(const photon_addr *address)
{
    if (address->blkaddr.blk0 || address->blkaddr.blk1 || address->blkaddr.blk2)
        return *address;
    photon_addr group = prefix;
    group.blkaddr.blk3 = htonl(address->blkaddr.blk3);
    return group;
}

static uint64_t digest_of(const photon_addr *address)
{
    return ph_mix(ph_mix(0, address->global.prefix), address->global.proc_id);
}

/* With the lock held: the address's first holder, or the one after `holder`. */
static struct holder *next_holder(const photon_addr *address, const struct holder *holder)
{
    struct ph_entry *entry =
        holder ? ph_table_next(&holder->entry) : ph_table_find(&holders, digest_of(address));
    while (entry && !same(&((struct holder *)entry)->address, address))
        entry = ph_table_next(entry);
    return (struct holder *)entry;
}

static struct holder *find_holder(const photon_addr *address, int rank)
{
    struct holder *holder = next_holder(address, nullptr);
    while (holder && holder->rank != rank)
        holder = next_holder(address, holder);
    return holder;
}

/* Returns whether that was a change. */
static bool set_holder(const photon_addr *address, int rank, bool holds)
{
    ph_lock(&lock);
    struct holder *holder = find_holder(address, rank);
    bool changes = holds != (holder != nullptr);
    if (changes && holds) {
        holder = ph_alloc(sizeof *holder);
        *holder = (struct holder){.address = *address, .rank = rank};
        ph_table_add(&holders, &holder->entry, digest_of(address));
    } else if (changes) {
        ph_table_remove(&holders, &holder->entry);
        free(holder);
    }
    ph_unlock(&lock);
    return changes;
}

void datagram_receive_address(int rank, const struct wire_header *header, size_t)
{
    set_holder(&((const struct envelope *)header)->address, rank, header->command);
}

void datagram_receive(int rank, const struct wire_header *header, size_t bytes)
{
    const struct envelope *envelope = (const struct envelope *)header;
    bytes -= sizeof *envelope;
    struct message *message = ph_alloc(sizeof *message + bytes);
    *message = (struct message){.address = envelope->address, .rank = rank, .bytes = bytes};
    memcpy(message->contents, envelope + 1, bytes);
    ph_lock(&lock);
    if (port_owner(&message->address) == ph_job.rank || find_holder(&message->address, ph_job.rank))
        TAILQ_INSERT_TAIL(&inbox, message, by_age);
    else
        free(message);
    ph_unlock(&lock);
}

void datagram_open(const photon_addr *group_prefix)
{
    prefix = *group_prefix;
}

static void free_holder(struct ph_entry *entry)
{
    free(entry);
}

void datagram_close(void)
{
    ph_lock(&lock);
    ph_table_clear(&holders, free_holder);
    for (struct message *message = TAILQ_FIRST(&inbox), *next; message; message = next) {
        next = TAILQ_NEXT(message, by_age);
        free(message);
    }
    TAILQ_INIT(&inbox);
    ph_unlock(&lock);
}

static int change_holding(const char *call, const photon_addr *given, bool holds)
{
    int status = api_check_result(call, given);
    if (status)
        return status;
    struct envelope change = {{.kind = WIRE_ADDRESS, .command = holds}, expanded(given)};
    if (port_owner(&change.address) == ph_job.rank)
        return PHOTON_OK;
    /* Under the context's lock, so that peers see two threads' changes in this rank's order. */
    ph_enter(api.context);
    bool changed = set_holder(&change.address, ph_job.rank, holds);
    for (int rank = 0; changed && rank < ph_job.size; rank++) {
        if (rank != ph_job.rank)
            wire_send(rank, &change.header, sizeof change, nullptr, 0);
    }
    ph_flush(api.context);
    ph_leave(api.context);
    /* Whoever hears from this rank next, by any means, can send to it. Leaving needs no such care,
     * since a message for an address that is not held is dropped on arrival. */
    if (holds)
        ph_quiet(api.context, PH_ALL_RANKS);
    else if (!changed)
        return REFUSE(call, "this rank does not hold the address; register it first");
    return PHOTON_OK;
}

int photon_register_addr(photonAddr addr, int)
{
    PH_PROFILED(__func__);
    return change_holding(__func__, addr, true);
}

int photon_unregister_addr(photonAddr addr, int)
{
    PH_PROFILED(__func__);
    return change_holding(__func__, addr, false);
}

int photon_send(photonAddr addr, void *ptr, uint64_t size, int, photon_rid *request)
{
    PH_PROFILED(__func__);
    int status = api_check_result(__func__, addr && (ptr || !size) ? request : nullptr);
    if (status)
        return status;
    struct envelope envelope = {{.kind = WIRE_DATAGRAM}, expanded(addr)};
    int owner = port_owner(&envelope.address);
    struct ph_fifo ranks = {};
    if (owner >= 0)
        ph_fifo_push(&ranks, &owner, sizeof owner);
    ph_lock(&lock);
    for (const struct holder *holder = nullptr; (holder = next_holder(&envelope.address, holder));)
        ph_fifo_push(&ranks, &holder->rank, sizeof holder->rank);
    ph_unlock(&lock);
    for (int rank; ph_fifo_pop(&ranks, &rank, sizeof rank);) {
        ph_tally_transfer(rank, size);
        wire_post(rank, &envelope.header, sizeof envelope, ptr, size);
    }
    ph_fifo_clear(&ranks);
    request_start(REQUEST_SEND, ph_job.rank, 0, size, 0, request);
    return PHOTON_OK;
}

static struct message *claim(const photon_addr *given)
{
    bool any = !given || same(given, &(photon_addr){{}});
    photon_addr wanted = any ? prefix : expanded(given);
    ph_lock(&lock);
    struct message *message = TAILQ_FIRST(&inbox);
    while (message && !any && !same(&message->address, &wanted))
        message = TAILQ_NEXT(message, by_age);
    if (message)
        TAILQ_REMOVE(&inbox, message, by_age);
    ph_unlock(&lock);
    return message;
}

int photon_probe(photonAddr addr, int *flag, photonStatus status)
{
    PH_PROFILED(__func__);
    if (flag)
        *flag = 0;
    int refusal = api_check_result(__func__, flag ? status : nullptr);
    if (refusal)
        return refusal;
    struct message *message = claim(addr);
    if (!message && api_poll())
        message = claim(addr);
    if (message) {
        *flag = 1;
        request_fill_status(status, message->rank, 0, 0, message->bytes);
        status->request =
            request_open(&message->request, REQUEST_MESSAGE, message->rank, 0, message->bytes);
    }
    return PHOTON_OK;
}

int photon_recv(photon_rid request, void *ptr, uint64_t size, int)
{
    PH_PROFILED(__func__);
    int status = api_check(__func__);
    if (status)
        return status;
    ph_lock(&requests_lock);
    struct message *message = (struct message *)request_find(request);
    if (!message || message->request.kind != REQUEST_MESSAGE) {
        status = request_refuse_unknown(__func__, request, "the one from photon_probe's status");
    } else if (message->bytes > (ptr ? size : 0)) {
        status = REFUSE(__func__, "the message has %zu bytes; pass a buffer of at least that size",
                        message->bytes);
    } else {
        if (message->bytes)
            memcpy(ptr, message->contents, message->bytes);
        request_release(&message->request);
    }
    ph_unlock(&requests_lock);
    return status;
}
