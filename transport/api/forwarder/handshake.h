/* Opens an XSP session. Each side proves that it knows the secret, which never travels. */
#ifndef PH_FORWARDER_HANDSHAKE_H
#define PH_FORWARDER_HANDSHAKE_H

#include "transport/api/forwarder/secret.h"
#include "transport/api/forwarder/xsp.h"

/* Beside XSP_HOP_NATIVE: the connection is to carry the engine's traffic for another session,
 * whose ticket is this one's id. */
enum { XSP_HOP_LANE = 0x100 };

struct handshake {
    uint64_t nonces[4]; /* the caller's, then the listener's */
    uint32_t hop_flags;
};

/* From "host/port", "host:port", "[address]:port" or "host". */
bool ph_xsp_split_name(const char *name, char host[256], char port[32], struct ph_error *);

/* Connects to the session's host and port. Sets errno too if it fails. */
bool handshake_call(struct xsp_session *, uint32_t hop_flags);

/* The listener's side: it hears the caller out, and then welcomes or refuses it. */
bool handshake_hear(struct xsp_session *, const struct secret *, struct handshake *);
bool handshake_welcome(struct xsp_session *, const struct secret *, const struct handshake *);

#endif
