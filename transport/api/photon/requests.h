/* Requests that the program holds by handle. One lock covers them all. The engine takes it when it
 * signals or delivers, so nothing is posted while it is held. */
#ifndef PH_PHOTON_REQUESTS_H
#define PH_PHOTON_REQUESTS_H

#include "transport/api/photon/events.h"
#include "transport/base/table.h"

#include <inttypes.h>

enum request_kind {
    REQUEST_LOCAL,      /* a direct transfer, or an announcement */
    REQUEST_ADVERT,     /* completed by the peer's FIN */
    REQUEST_MATCH,      /* a peer's advert that a wait has matched */
    REQUEST_SEND,       /* a datagram */
    REQUEST_MESSAGE,    /* a datagram that a probe has claimed */
    REQUEST_COLLECTIVE, /* released by its event */
};

/* The first member of a larger record for some kinds; that is freed with it. */
struct request {
    struct photon_req_t public;
    enum request_kind kind;
    uint64_t size;
    struct ph_completion completion; /* ends one of the pending parts */
    size_t pending;
    bool started;  /* it is complete once nothing is pending */
    bool reported; /* the program has been told that it is complete */
    bool owes_fin;
    bool released;      /* the handle is dead; the record goes once nothing is pending */
    bool listed;        /* for photon_wait_any or photon_wait_any_ledger */
    struct event event; /* what a probe delivers for it; silent if it has none */
    struct ph_entry entry;
    TAILQ_ENTRY(request) in_complete;
};

extern struct ph_lock requests_lock;

/* What photon_pwc_add_req has added. */
extern struct ph_queue finished_requests;

/* Gives a zeroed record a handle. Takes the lock. */
photon_rid request_open(struct request *, enum request_kind, int rank, int tag, uint64_t size);

/* A plain request with that many parts under way, each of which ph_complete is to end. With
 * none it is complete, and another thread may release it at once. */
struct request *request_start(enum request_kind, int rank, int tag, uint64_t size, size_t parts,
                              photon_rid *handle);

/* ---- With the lock held. ---- */

struct request *request_find(photon_rid);

/* Starts more parts, which may be none. */
void request_add_parts(struct request *, size_t parts);
void request_end_part(struct request *);
void request_release(struct request *);

/* ---- Without. ---- */

static inline int request_refuse_unknown(const char *call, photon_rid id, const char *expected)
{
    return REFUSE(call, "request %" PRIu64 " is unknown or released; pass %s", id, expected);
}

void request_fill_status(photonStatus, int rank, photon_rid, int tag, uint64_t size);

/* Takes the oldest finished request, and releases it. */
bool requests_take_event(struct event *);

void requests_release_all(void);

/* Whether a collective that has been joined and not cancelled is still under way. */
bool requests_await_collective(void);

#endif
