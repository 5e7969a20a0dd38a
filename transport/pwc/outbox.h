/* What cannot leave for a peer yet, in order. Every function here needs the port's lock. */
#ifndef PH_PWC_OUTBOX_H
#define PH_PWC_OUTBOX_H

#include "transport/pwc/port.h"

struct ph_item {
    STAILQ_ENTRY(ph_item) next;
    size_t weight;
    /* Called on the oldest item until it returns true. It may free itself in `retire`. */
    bool (*advance)(struct ph_peer *, struct ph_item *);
    void (*retire)(struct ph_item *);
};

/* Sends records, or queues a copy. They will be answered with that many bytes. */
void ph_outbox_send(struct ph_peer *, const void *records, size_t bytes, size_t answer_bytes);
void ph_outbox_answer(struct ph_peer *, const void *records, size_t bytes);

/* Sends records that get no answer, unless they would have to queue. parts[0] is left free. */
bool ph_outbox_bypass(struct ph_peer *, struct iovec *parts, int count);

enum ph_gate {
    PH_GATE_BEFORE_RECORDS, /* holds what follows until earlier transfers cannot be overtaken */
    PH_GATE_TRANSFERS,      /* ... until earlier transfers are complete */
    PH_GATE_EVERYTHING,     /* ... until earlier records have been applied too */
};

/* Signals when the gate opens. */
void ph_outbox_gate(struct ph_peer *, enum ph_gate, struct ph_completion *);

void ph_outbox_add(struct ph_peer *, struct ph_item *);

/* For the oldest item: sends one record of its own now, or returns false. With a request, the
 * record is one that gets an answer. */
bool ph_outbox_try(struct ph_peer *, const void *record, size_t record_bytes, const void *data,
                   size_t data_bytes, const struct ph_request *);

/* Sends what can leave. Returns whether anything did. */
bool ph_outbox_pump(struct ph_peer *);

/* Needs no lock. */
bool ph_outbox_congested(const struct ph_peer *);

#endif
