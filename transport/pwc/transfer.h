/* Puts and gets too large for a record. They use the back end's own transfers where it can reach
 * both buffers, and otherwise travel in pieces, made only as credit allows. Needs the port's lock.
 */
#ifndef PH_PWC_TRANSFER_H
#define PH_PWC_TRANSFER_H

#include "transport/pwc/port.h"

struct ph_large_copy {
    bool write;
    char *local;
    uint64_t key, address;
    size_t bytes;
    atomic_uint *unfinished;          /* decremented at the end, before the signal */
    struct ph_completion *completion; /* signalled once the local buffer is the caller's again */
};

void ph_transfer_start(struct ph_peer *, const struct ph_large_copy *);

/* For a small copy on a one-sided back end: posts it as a direct transfer and counts it as
 * unfinished, or returns false if that cannot be done at once. */
bool ph_transfer_directly(struct ph_peer *, const struct ph_large_copy *);

void ph_transfer_left_source(struct ph_transfer *);
void ph_transfer_finished(struct ph_transfer *);

#endif
