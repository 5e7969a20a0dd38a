/* The client side of XSP, the eXtensible Session Protocol, as far as the I/O forwarder uses it.
 * A session has one hop, and proves the secret that docs/forwarder.md describes. */
#ifndef LIBXSP_CLIENT_H
#define LIBXSP_CLIENT_H

#include "photon_attributes.h"

#include <stdint.h>

typedef void libxspSess;

#define XSP_HOP_NATIVE 0x01

PHOTON_API int libxsp_init(void);         /* 0 */
PHOTON_API libxspSess *xsp_session(void); /* ended by xsp_close2 */

/* These return 0, or -1 with errno. The child is "host/port", "host:port" or "host". */
PHOTON_API int xsp_sess_appendchild(libxspSess *sess, char *child, unsigned int flags);
PHOTON_API int xsp_connect(libxspSess *sess);
PHOTON_API int xsp_close2(libxspSess *sess);

/* Positive on success, else 0. A message holds at most 1 MiB. */
PHOTON_API int xsp_send_msg(libxspSess *sess, const void *buf, uint64_t len, int opt_type);

/* Returns the length, or 0 with *ret_buf NULL on failure. The caller frees *ret_buf. */
PHOTON_API int xsp_recv_msg(libxspSess *sess, void **ret_buf, uint64_t *len, int *ret_type);

/* Why the last call on the session failed, or what the other side refused. */
PHOTON_API const char *xsp_session_error(libxspSess *sess);

#endif
