/* What a network lacks and shared memory has for free: proof that the sender belongs to the job,
 * order, and credit. Every function here needs the port's lock. */
#ifndef PH_PWC_LINK_H
#define PH_PWC_LINK_H

#include <stdint.h>
#include <sys/uio.h>

struct ph_peer;

/* Positions count the weight of the messages in one direction, and wrap. */
struct ph_link {
    uint64_t secret; /* the peer's: it drops whatever does not carry it */
    uint32_t sent, acknowledged;
    uint32_t received, reported;
    bool report_wanted;
    struct ph_early_message *early; /* those that overtook others, in order */
};

enum { PH_LINK_REPORT_NOW = 1, PH_LINK_GOODBYE = 2 };

struct ph_link_header {
    uint64_t secret;
    uint32_t rank;
    uint32_t flags;
    uint32_t position;
    uint32_t received;
};

/* Sets the secret that messages to this PE must carry. */
void ph_link_set_secret(uint64_t);

bool ph_link_has_credit(const struct ph_link *);
bool ph_link_send(struct ph_peer *, struct iovec *parts, int count, size_t bytes);
void ph_link_receive(const void *data, size_t bytes);

/* Sends a bare header, which reports what has been received. False if it could not leave. */
bool ph_link_signal(struct ph_peer *, unsigned flags);

#endif
