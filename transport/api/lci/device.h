/* Devices and endpoints, and what a device keeps for each peer.
 *
 * Messages arrive on whichever thread drives the engine, and are matched there under the device's
 * lock. That lock comes after the engine's, so nothing is posted while it is held: whatever needs
 * to post is left as a task for LCI_progress. */
#ifndef PH_API_LCI_DEVICE_H
#define PH_API_LCI_DEVICE_H

#include "transport/api/lci/event.h"
#include "transport/api/lci/match.h"
#include "transport/pwc/context.h"
#include "transport/queue/packet.h"

enum { LCI_MAX_DEVICES = 1024 };

struct lci_task {
    STAILQ_ENTRY(lci_task) next;
    void (*run)(LCI_device_t, struct lci_task *);
};
STAILQ_HEAD(lci_tasks, lci_task);

/* Costs are those of flow.h. */
struct lci_peer {
    _Atomic uint64_t spent;    /* under the context's lock */
    _Atomic uint64_t credited; /* this and the rest under the device's lock */
    size_t owed;               /* received, and not yet credited */
    size_t owed_for_packets;
    size_t waiting; /* in messages that have found no receive or endpoint yet */
    bool is_creditor;
    SLIST_ENTRY(lci_peer) in_creditors;
    struct lci_delivery *first_delivery, *last_delivery;
    char *pieces; /* of a message that is larger than the engine's */
    size_t piece_bytes;
};

/* It lasts until LCI_finalize, since packets and endpoints may outlive LCI_device_free. */
struct LCI_device_s {
    struct ph_context *context; /* NULL once freed */
    struct lci_peer *peers;
    uint16_t number;

    struct ph_lock lock;
    atomic_bool has_news, has_tasks, has_creditors;
    atomic_uint pulls; /* long messages that are matched and not yet delivered */
    struct lci_tasks tasks;
    SLIST_HEAD(, lci_peer) creditors;
    size_t waiting;
    struct lci_line early;      /* for endpoints that do not exist yet */
    struct lci_waiting *spares; /* small records, for receives and short messages */
    struct ph_table offers;     /* long sends that await their receipt */
    uint32_t last_offer;

    _Atomic uint64_t posts; /* under the context's lock */
    struct ph_handlers handlers;
    struct ph_packet_pool packets;
};

struct LCI_plist_s {
    LCI_match_t match;
    LCI_comp_type_t ports[2];
    LCI_comp_t default_completion;
};

/* It lasts until LCI_finalize too. */
struct LCI_endpoint_s {
    LCI_device_t device;
    uint16_t number;
    atomic_bool open;
    struct LCI_plist_s properties;
    struct lci_matcher unmatched; /* under the device's lock */
};

/* By number; NULL where there has been none. */
extern LCI_device_t _Atomic lci_devices[LCI_MAX_DEVICES];
extern LCI_endpoint_t _Atomic *lci_endpoints;

/* Local. */
LCI_device_t lci_device_open(const char *call);
void lci_device_close(LCI_device_t);
void lci_devices_free(void);

void lci_endpoints_open(void);
void lci_endpoints_close(LCI_device_t);
void lci_endpoints_free(void);

/* With the device's lock held. */
void lci_schedule(LCI_device_t, struct lci_task *, void (*run)(LCI_device_t, struct lci_task *));

/* LCI_progress, with or without its handlers. Returns whether anything happened on this device. */
bool lci_advance(LCI_device_t, bool with_handlers);

static inline int lci_rank_of(LCI_device_t device, const struct lci_peer *peer)
{
    return (int)(peer - device->peers);
}

#endif
