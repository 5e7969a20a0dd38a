/* The objects behind LCI_comp_t, and how an event reaches one. */
#ifndef PH_API_LCI_EVENT_H
#define PH_API_LCI_EVENT_H

#include "transport/queue/handler.h"
#include "transport/queue/synchronizer.h"

#include <lci.h>

/* Inlines all that a function calls in its file, so that the records they pass stay in registers.
 */
#define LCI_FAST_PATH [[gnu::flatten]]

/* Queues and synchronizers start with a mark, so that a mix-up is caught. A handler's handle is its
 * function. */
enum { LCI_MARK_FREED, LCI_MARK_BASE = 0x4c434900 };

struct lci_queue {
    int mark;
    struct ph_queue events;
};

struct lci_sync {
    int mark;
    struct ph_synchronizer events;
};

struct lci_target {
    LCI_comp_type_t type;
    LCI_comp_t object;
};

struct lci_event {
    struct lci_target target;
    LCI_request_t request;
    bool allocated; /* the library made the buffers for this event */
};

static inline bool lci_target_is_valid(struct lci_target target)
{
    return target.type == LCI_COMPLETION_NONE ||
           (target.object && (target.type == LCI_COMPLETION_HANDLER ||
                              *(int *)target.object == LCI_MARK_BASE + (int)target.type));
}

const char *lci_completion_name(LCI_comp_type_t);

void lci_sync_init(struct lci_sync *, int threshold);

/* Only queues: a handler runs later, in LCI_progress. */
void lci_signal(LCI_device_t, const struct lci_event *);

/* Runs a handler at once where that keeps handlers in order. No lock may be held. */
void lci_signal_now(LCI_device_t, const struct lci_event *);

#endif
