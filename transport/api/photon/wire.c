#include "transport/api/photon/wire.h"

#include <stdlib.h>

/* A sender holds the context for a whole message, so its fragments arrive one after another. */
struct fragment {
    struct wire_header header;
    uint64_t offset, total;
};

static char **assemblies; /* by sender */

static void send_fragments(int rank, struct fragment *fragment, const char *bytes, size_t count)
{
    for (size_t length; count; bytes += length, count -= length) {
        length = ph_min(count, ph_max_payload(rank));
        ph_send(api.context, rank, PH_SERVICE_PHOTON, fragment, sizeof *fragment, bytes, length);
        fragment->offset += length;
    }
}

void wire_send_fragments(int rank, const void *head, size_t head_bytes, const void *body,
                         size_t body_bytes)
{
    struct fragment fragment = {
        {.kind = WIRE_FRAGMENT, .epoch = api.epoch}, 0, head_bytes + body_bytes};
    send_fragments(rank, &fragment, head, head_bytes);
    send_fragments(rank, &fragment, body, body_bytes);
}

void wire_post(int rank, struct wire_header *head, size_t head_bytes, const void *body,
               size_t body_bytes)
{
    ph_enter(api.context);
    wire_send(rank, head, head_bytes, body, body_bytes);
    wire_leave(rank);
}

static void receive(int rank, const void *data, size_t bytes);

static void receive_fragment(int rank, const struct wire_header *header, size_t bytes)
{
    const struct fragment *fragment = (const struct fragment *)header;
    size_t length = bytes - sizeof *fragment;
    if (!fragment->offset)
        assemblies[rank] = ph_realloc(assemblies[rank], fragment->total);
    memcpy(assemblies[rank] + fragment->offset, fragment + 1, length);
    if (fragment->offset + length < fragment->total)
        return;
    receive(rank, assemblies[rank], fragment->total);
    free(assemblies[rank]);
    assemblies[rank] = nullptr;
}

static void receive(int rank, const void *data, size_t bytes)
{
    static wire_receiver *const receivers[] = {
        [WIRE_ID] = events_receive,
        [WIRE_ADVERT] = rendezvous_receive_advert,
        [WIRE_FIN] = rendezvous_receive_fin,
        [WIRE_ATOMIC] = atomic_receive,
        [WIRE_ADDRESS] = datagram_receive_address,
        [WIRE_DATAGRAM] = datagram_receive,
        [WIRE_FRAGMENT] = receive_fragment,
    };
    const struct wire_header *header = data;
    if (header->epoch == api.epoch && header->kind < sizeof receivers / sizeof *receivers)
        receivers[header->kind](rank, header, bytes);
}

void wire_open(void)
{
    assemblies = ph_alloc_zeroed(ph_job.size, sizeof *assemblies);
    ph_listen(PH_SERVICE_PHOTON, receive);
    ph_guests_listen(PH_SERVICE_PHOTON, rendezvous_receive_from_guest);
}

void wire_close(void)
{
    ph_listen(PH_SERVICE_PHOTON, nullptr);
    ph_guests_listen(PH_SERVICE_PHOTON, nullptr);
    for (int rank = 0; rank < ph_job.size; rank++)
        free(assemblies[rank]);
    free(assemblies);
}
