/* Long messages. The sender makes an offer; once that is matched the receiver pulls the data and
 * returns a receipt. An offer's body is `parts` descriptions of buffers, then a vector's
 * piggy-back. With no parts the body is the data itself, which saves a small message the round
 * trip. */
#ifndef PH_API_LCI_LONG_H
#define PH_API_LCI_LONG_H

#include "transport/api/lci/receive.h"

struct lci_part {
    uint64_t key, address, bytes;
};

/* The event is the source's, and describes what to send. */
void lci_offer(const char *call, LCI_endpoint_t, enum lci_kind, const struct lci_event *);

/* Withdraws the offers that nobody took. */
void lci_offers_close(LCI_device_t);

/* ---- With the device's lock held. ---- */

void lci_pull(LCI_device_t, struct lci_receive, struct lci_arrival offer);
void lci_offer_pulled(LCI_device_t, uint32_t number);

#endif
