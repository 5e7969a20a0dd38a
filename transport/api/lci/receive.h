/* The target's side: arrivals meet receives, or the endpoint's default completion. */
#ifndef PH_API_LCI_RECEIVE_H
#define PH_API_LCI_RECEIVE_H

#include "transport/api/lci/flow.h"

struct lci_arrival {
    struct lci_header header;
    int rank;
    uint32_t bytes;
    const void *body;
};

/* A receive, or what stands in for one at the target of a put. */
struct lci_receive {
    const char *call;
    struct lci_target target;
    void *user_context;
    bool allocates;
    LCI_lbuffer_t buffer;
};

/* An event that keeps its place among those of one sender. */
struct lci_delivery {
    struct lci_delivery *next;
    bool ready;
    struct lci_event event;
};

/* The engine's receiver. */
void lci_arrive(int rank, const void *data, size_t bytes);

void lci_post_receive(LCI_endpoint_t, enum lci_kind, int rank, LCI_tag_t,
                      const struct lci_receive *);

/* Ends the job if the buffer cannot hold that many bytes. */
void lci_receive_check(const struct lci_receive *, const struct lci_arrival *, size_t bytes);

/* Fills in all but the type and the data. */
static inline void lci_receive_describe(LCI_request_t *request, const struct lci_receive *receive,
                                        const struct lci_arrival *arrival)
{
    request->flag = LCI_OK;
    request->rank = arrival->rank;
    request->tag = arrival->header.tag;
    request->user_context = receive->user_context;
}

/* ---- With the device's lock held. ---- */

/* Takes the next place in the sender's order. The delivery comes from malloc. */
void lci_delivery_add(struct lci_peer *, struct lci_delivery *);

/* Signals and frees the sender's deliveries, up to the first that is not ready. */
void lci_deliveries_flush(LCI_device_t, struct lci_peer *);

/* Hands over the messages whose endpoints exist by now. */
void lci_replay_early(LCI_device_t);

/* These drop what still waits. */
void lci_receive_close_endpoint(LCI_endpoint_t);
void lci_receive_close_device(LCI_device_t);

#endif
