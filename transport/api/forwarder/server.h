/* The forwarder's side: its settings, and the client in each slot. */
#ifndef PH_FORWARDER_SERVER_H
#define PH_FORWARDER_SERVER_H

#include "transport/api/forwarder/assembly.h"

extern struct photon_xsp_options server_options;

struct client {
    struct xsp_session *session;
    int rank;        /* here, as a guest */
    int next_option; /* XSP_PHOTON_IO once it is connected */
    bool awaits_lane, has_lane, has_description;
    struct writer writer;
    struct description description;
};

[[gnu::format(printf, 2, 3)]] void server_log(const struct xsp_session *, const char *format, ...);

/* Receives and writes the described file, and answers the client. A failure's cause is left in the
 * session. */
bool transfer_run(struct client *);

#endif
