/* The libfabric back end. Its parts: choice.c picks a provider and interface, fabric.c opens them
 * and moves data, and connected.c or datagram.c gives each peer an endpoint. */
#ifndef PH_BACKEND_FABRIC_FABRIC_H
#define PH_BACKEND_FABRIC_FABRIC_H

#include "transport/backend/backend.h"

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

struct fabric_peer {
    struct fid_ep *endpoint; /* NULL until it can be used */
    fi_addr_t address;
    int rank;
    unsigned sends_in_flight;
};

struct fabric;

/* The two kinds of endpoint. */
struct endpoint_ops {
    /* Makes the completion queue and the receiver, and fills in the back end's address. */
    bool (*open)(struct fabric *, struct ph_error *);
    struct fabric_peer *(*find)(struct fabric *, int rank, const struct ph_endpoint_address *);
    /* Optional. Works towards giving the peer an endpoint. */
    void (*reach)(struct fabric *, struct fabric_peer *);
    /* Optional. Handles whatever does not come through the completion queue. */
    bool (*poll)(struct fabric *);
    int (*arm)(struct fabric *);
    void (*close)(struct fabric *);
};
extern const struct endpoint_ops fabric_connected_ops, fabric_datagram_ops;

struct fabric {
    struct ph_backend backend;
    const struct endpoint_ops *endpoints;
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_cq *queue;
    struct fid_ep *receiver;
};

enum { FABRIC_MAX_MESSAGE = 64 * 1024 + PH_HEADER_ROOM, FABRIC_QUEUE_SIZE = 4096 };

/* Collective. The caller frees the result. */
struct fi_info *fabric_choose(const struct ph_settings *, struct ph_error *);

/* Fills in the back end's description. */
void fabric_describe(const struct fi_info *, struct ph_backend *);

/* Whether a call returned 0; if not, says which failed and why. */
bool fabric_succeeded(const struct fabric *, struct ph_error *, const char *call, int result);

#endif
