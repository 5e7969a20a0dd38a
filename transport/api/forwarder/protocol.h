/* What a client and a forwarder say over their session, in the hosts' byte order:
 *
 *   CI, a card         ->  CI, a card with a ticket; the client opens its lane with that
 *   RI, SI, FI         ->  the same; the engine has no ledgers to locate, so these are zeros
 *   IO, a description  ->  ack or nack
 *   frames, on the lane    FAULT, at most once, if the rest of them would be in vain
 *   END                ->  ack or nack; IO may follow again
 */
#ifndef PH_FORWARDER_PROTOCOL_H
#define PH_FORWARDER_PROTOCOL_H

#include "transport/api/forwarder/xsp.h"

#include <photon_xsp.h>

enum { XSP_PHOTON_END = 0x10, XSP_PHOTON_FAULT };

/* Changes with the engine's records or Photon's adverts. It also tells byte orders apart. */
constexpr uint64_t PROTOCOL_VERSION = 0x50484f544f4e0001;

struct card {
    uint64_t version;
    uint64_t job;
    int32_t rank, size;
    uint8_t ticket[XSP_ID_BYTES];
};
static_assert(sizeof(struct card) == PHOTON_XSP_CI_BYTES, "as the header says");

#endif
