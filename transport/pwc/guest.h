/* Guests: peers from outside the job, such as an I/O forwarder and its clients. A guest has a rank
 * from ph_job.size up, which its owner picks and may use again. It reaches only the regions that
 * were shared with it, and only the guests' receiver. When it is lost or breaks a rule the job
 * goes on: every operation towards it completes without effect, and ph_guest_is_lost says why. */
#ifndef PH_PWC_GUEST_H
#define PH_PWC_GUEST_H

#include "transport/pwc/context.h"

enum { PH_MAX_GUESTS = 1024 };

static inline bool ph_is_guest(int rank)
{
    return rank >= ph_job.size;
}

/* Lets a context that has not been used yet post to guests. */
void ph_context_admit_guests(struct ph_context *);

/* Makes a guest of whoever is at the other end of a stream socket, which it takes if it succeeds.
 * The rank's last guest must be lost, and every context quiet towards it. The bell is an eventfd
 * that is written after each of the guest's messages and at its loss, or -1. */
bool ph_guest_open(int rank, int socket, int bell, struct ph_error *);

/* Cuts the guest off, unless it is lost already. On return it touches no memory and no bell. */
void ph_guest_expel(int rank, const char *cause);

bool ph_guest_is_lost(int rank, struct ph_error *cause);

/* Lets the guest put to and get from a region, while that stays registered. Never a window. */
void ph_guest_share(int rank, uint64_t key);

/* Like ph_receiver, but the message may be anything. Returning false expels its sender. */
typedef bool ph_guest_receiver(int rank, const void *data, size_t bytes);

/* Guests may send to this one service. The receiver may be NULL, as for ph_listen. */
void ph_guests_listen(enum ph_service, ph_guest_receiver *);

/* ---- For the engine, with the port's lock held. ---- */

struct ph_peer;

/* The watch's turn: gives up on a silent guest, and ends the operations towards a lost one. */
void ph_guest_check(struct ph_peer *, bool timed_out);

#endif
