/* One reliable unconnected endpoint for all peers: every provider but tcp. */
#include "transport/backend/fabric/fabric.h"

static struct fid_av *addresses;
static int wait_descriptor = PH_BACKEND_CANNOT_SLEEP;

static int open_queue(struct fabric *fabric)
{
    struct fi_cq_attr attributes = {
        .size = FABRIC_QUEUE_SIZE, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    if (fi_cq_open(fabric->domain, &attributes, &fabric->queue, nullptr) == 0)
        return 0;
    attributes.wait_obj = FI_WAIT_NONE;
    return fi_cq_open(fabric->domain, &attributes, &fabric->queue, nullptr);
}

static bool datagram_open(struct fabric *fabric, struct ph_error *error)
{
    /* Peers are inserted at first contact; a count would make room for all of them now. */
    struct fi_av_attr attributes = {.type = FI_AV_UNSPEC};
    size_t length = sizeof fabric->backend.address;
    bool opened =
        fabric_succeeded(fabric, error, "fi_cq_open", open_queue(fabric)) &&
        fabric_succeeded(fabric, error, "fi_av_open",
                         fi_av_open(fabric->domain, &attributes, &addresses, nullptr)) &&
        fabric_succeeded(fabric, error, "fi_endpoint",
                         fi_endpoint(fabric->domain, fabric->info, &fabric->receiver, nullptr)) &&
        fabric_succeeded(fabric, error, "fi_ep_bind",
                         fi_ep_bind(fabric->receiver, &addresses->fid, 0)) &&
        fabric_succeeded(
            fabric, error, "fi_ep_bind",
            fi_ep_bind(fabric->receiver, &fabric->queue->fid, FI_TRANSMIT | FI_RECV)) &&
        fabric_succeeded(fabric, error, "fi_enable", fi_enable(fabric->receiver)) &&
        fabric_succeeded(
            fabric, error, "fi_getname",
            fi_getname(&fabric->receiver->fid, fabric->backend.address.bytes, &length));
    int descriptor;
    if (opened && fi_control(&fabric->queue->fid, FI_GETWAIT, &descriptor) == 0)
        wait_descriptor = descriptor;
    return opened;
}

static struct fabric_peer *datagram_find(struct fabric *fabric, int rank,
                                         const struct ph_endpoint_address *address)
{
    struct fabric_peer *peer = ph_alloc(sizeof *peer);
    *peer = (struct fabric_peer){.endpoint = fabric->receiver, .rank = rank};
    if (fi_av_insert(addresses, address->bytes, 1, &peer->address, 0, nullptr) != 1)
        ph_fatal(PH_ENGINE,
                 "%s does not accept the address of PE %d; set PHOTON_FI_PROVIDER and "
                 "PHOTON_INTERFACE alike on every host",
                 fabric->backend.description, rank);
    return peer;
}

static int datagram_arm(struct fabric *fabric)
{
    if (wait_descriptor < 0)
        return wait_descriptor;
    int result = fi_trywait(fabric->fabric, &(struct fid *){&fabric->queue->fid}, 1);
    if (result && result != -FI_EAGAIN)
        wait_descriptor = PH_BACKEND_CANNOT_SLEEP;
    return result == -FI_EAGAIN ? PH_BACKEND_BUSY : wait_descriptor;
}

static void datagram_close(struct fabric *fabric)
{
    fi_close(&fabric->receiver->fid);
    fi_close(&addresses->fid);
}

const struct endpoint_ops fabric_datagram_ops = {
    .open = datagram_open,
    .find = datagram_find,
    .arm = datagram_arm,
    .close = datagram_close,
};
