/* XSP version 1: messages of at most one block, over TCP. */
#ifndef PH_FORWARDER_XSP_H
#define PH_FORWARDER_XSP_H

#include "transport/base/backoff.h"
#include "transport/base/error.h"

enum xsp_type {
    XSP_OPEN = 1,
    XSP_ACK = 2,
    XSP_CLOSE = 3,
    XSP_AUTH_TYPE = 5,
    XSP_AUTH_TOKEN = 6,
    XSP_NACK = 7,
    XSP_DATA = 12,
};

/* Those of XSP_DATA are the application's options. */
enum xsp_block { XSP_BLOCK_OPEN = 1, XSP_BLOCK_AUTH_TYPE, XSP_BLOCK_TOKEN, XSP_BLOCK_REASON };

enum { XSP_ID_BYTES = 16, XSP_MAX_BODY = 1024 * 1024, XSP_PATIENCE_SECONDS = 5 };

constexpr uint64_t XSP_NO_DEADLINE = UINT64_MAX;

struct xsp_session {
    int socket;    /* -1 while there is none */
    int interrupt; /* a descriptor that ends every wait once it is readable, or -1 */
    bool accepted;
    bool broken; /* nothing more can be read */
    size_t max_body;
    uint8_t id[XSP_ID_BYTES];
    char host[256], port[32]; /* of the other side */
    struct ph_error error;
};

struct xsp_message {
    enum xsp_type type;
    int block;
    size_t bytes;
    char *body; /* the caller's to free; a NUL follows it */
};

/* Unconnected, with a random id. */
struct xsp_session *xsp_create(void);
void xsp_destroy(struct xsp_session *);

/* Gives the session its socket, and sets that to notice a host that has vanished. */
void xsp_adopt(struct xsp_session *, int socket);

/* These leave the cause of a failure in the session. */
bool xsp_write(struct xsp_session *, enum xsp_type, int block, const void *body, size_t bytes);
bool xsp_read(struct xsp_session *, struct xsp_message *, uint64_t deadline);

/* Reads a message that must be of that type, block and size. A refusal's reason is the cause. */
bool xsp_expect(struct xsp_session *, enum xsp_type, int block, void *body, size_t bytes,
                uint64_t deadline);

/* Sends the session's error as a refusal. Returns false. */
bool xsp_refuse(struct xsp_session *);

/* Makes a message's body the session's error, as printable text. Returns false. */
bool xsp_take_reason(struct xsp_session *, const struct xsp_message *);

enum xsp_event { XSP_READABLE, XSP_BELL, XSP_INTERRUPTED, XSP_LATE };

/* Waits for a message, unless the session is broken, or for the eventfd `bell`, which may be -1. */
enum xsp_event xsp_wait(struct xsp_session *, int bell, uint64_t deadline);

static inline uint64_t xsp_deadline(uint64_t seconds)
{
    return ph_now() + seconds * PH_SECOND;
}

#endif
