/* All that the Photon API and the I/O forwarder ask of each other beyond Photon's public calls. */
#ifndef PH_API_FORWARDING_H
#define PH_API_FORWARDING_H

#include "transport/base/error.h"

/* ---- The forwarder's side. ---- */

/* With any, this process is a forwarder, whose clients are the first guest ranks. */
void forwarder_set_slots(int slots);

/* Connects to each forwarder, which gets the next guest rank. Undone even after a failure. */
bool forwarders_connect(int count, char *const *names, struct ph_error *);

/* Returns false, after a message, if a file was still open and could not be finished. */
bool forwarders_disconnect(const char *call);

/* Whether the forwarder of that rank is still there, and still takes frames. */
bool forwarder_is_sound(int rank, struct ph_error *);

/* Whether a buffer with that tag can still come from it. */
bool forwarder_will_offer(int rank, int tag, struct ph_error *);

/* ---- Photon's side. ---- */

/* Waits until everything posted to the guest has been applied, or the guest is lost. Then forgets
 * the buffers that it has advertised. */
void rendezvous_settle_guest(int rank);

#endif
