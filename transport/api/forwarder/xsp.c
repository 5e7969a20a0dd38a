#include "transport/api/forwarder/xsp.h"

#include "transport/base/arithmetic.h"
#include "transport/base/system.h"

#include <endian.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

enum { VERSION = 1, LONG_BLOCK = 0xffff };

/* Numbers are big-endian. */
struct header {
    uint8_t version, flags;
    uint16_t type, block_count, zero;
    uint8_t source[72], destination[72];
    uint8_t id[XSP_ID_BYTES];
};
static_assert(sizeof(struct header) == 168, "as on the wire");

struct block {
    uint16_t type, port, length, zero;
    uint64_t long_length; /* present if the length is LONG_BLOCK */
};

struct xsp_session *xsp_create(void)
{
    struct xsp_session *session = ph_alloc(sizeof *session);
    *session = (struct xsp_session){.socket = -1, .interrupt = -1, .max_body = XSP_MAX_BODY};
    memcpy(session->id, (uint64_t[]){ph_random(), ph_random()}, XSP_ID_BYTES);
    return session;
}

void xsp_destroy(struct xsp_session *session)
{
    if (session && session->socket >= 0)
        close(session->socket);
    free(session);
}

void xsp_adopt(struct xsp_session *session, int socket)
{
    session->socket = socket;
    struct timeval patience = {.tv_sec = XSP_PATIENCE_SECONDS};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    static const int options[][2] = {
        {TCP_NODELAY, 1}, {TCP_KEEPIDLE, 30}, {TCP_KEEPINTVL, 5}, {TCP_KEEPCNT, 6}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        setsockopt(socket, IPPROTO_TCP, options[i][0], &options[i][1], sizeof(int));
}

enum xsp_event xsp_wait(struct xsp_session *session, int bell, uint64_t deadline)
{
    struct pollfd watched[] = {[XSP_READABLE] = {session->broken ? -1 : session->socket, POLLIN, 0},
                               [XSP_BELL] = {bell, POLLIN, 0},
                               [XSP_INTERRUPTED] = {session->interrupt, POLLIN, 0}};
    uint64_t left;
    do {
        uint64_t now = ph_now();
        left = deadline > now ? (deadline - now) / PH_MILLISECOND + 1 : 0;
    } while (poll(watched, 3, (int)ph_min(left, INT32_MAX)) <= 0 && left);
    if (watched[XSP_INTERRUPTED].revents) {
        ph_fail(&session->error, "the forwarder is stopping");
        return XSP_INTERRUPTED;
    }
    if (watched[XSP_BELL].revents) {
        eventfd_read(bell, &(eventfd_t){});
        return XSP_BELL;
    }
    if (watched[XSP_READABLE].revents)
        return XSP_READABLE;
    ph_fail(&session->error, "the connection was silent for too long");
    return XSP_LATE;
}

static bool send_all(struct xsp_session *session, const char *data, size_t bytes)
{
    while (bytes) {
        ssize_t sent = send(session->socket, data, bytes, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return ph_fail(&session->error, "cannot send: %s", strerror(errno));
        data += sent > 0 ? sent : 0;
        bytes -= sent > 0 ? sent : 0;
    }
    return true;
}

static bool refuse_size(struct xsp_session *session, uint64_t bytes, size_t limit)
{
    return ph_fail(&session->error, "a message of %llu bytes is over the limit of %zu",
                   (unsigned long long)bytes, limit);
}

bool xsp_write(struct xsp_session *session, enum xsp_type type, int block_type, const void *body,
               size_t bytes)
{
    if (bytes > XSP_MAX_BODY)
        return refuse_size(session, bytes, XSP_MAX_BODY);
    bool has_block = bytes || type == XSP_DATA;
    struct header header = {VERSION, .type = htobe16(type), .block_count = htobe16(has_block)};
    memcpy(header.id, session->id, XSP_ID_BYTES);
    struct block block = {htobe16(block_type), htobe16(!session->accepted),
                          htobe16(ph_min(bytes, LONG_BLOCK)), 0, htobe64(bytes)};
    char *message = ph_alloc(sizeof header + sizeof block + bytes);
    char *end = mempcpy(message, &header, sizeof header);
    if (has_block)
        end = mempcpy(end, &block,
                      bytes < LONG_BLOCK ? offsetof(struct block, long_length) : sizeof block);
    if (bytes)
        end = mempcpy(end, body, bytes);
    bool sent = send_all(session, message, end - message);
    free(message);
    return sent;
}

/* Once a message has begun, the rest of it must follow soon. */
static bool receive_all(struct xsp_session *session, void *data, size_t bytes, uint64_t *deadline)
{
    for (size_t done = 0; done < bytes;) {
        if (xsp_wait(session, -1, *deadline) != XSP_READABLE)
            return false;
        ssize_t got = recv(session->socket, (char *)data + done, bytes - done, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && errno != EAGAIN))
            return ph_fail(&session->error, "%s",
                           got ? strerror(errno) : "it closed the connection");
        done += got > 0 ? got : 0;
        *deadline = ph_min(*deadline, xsp_deadline(XSP_PATIENCE_SECONDS));
    }
    return true;
}

static bool read_block(struct xsp_session *session, struct xsp_message *message, uint64_t *deadline)
{
    struct block block = {};
    if (!receive_all(session, &block, offsetof(struct block, long_length), deadline))
        return false;
    bool is_long = block.length == LONG_BLOCK;
    if (is_long && !receive_all(session, &block.long_length, sizeof block.long_length, deadline))
        return false;
    uint64_t bytes = is_long ? be64toh(block.long_length) : be16toh(block.length);
    message->block = be16toh(block.type);
    message->bytes = bytes;
    return bytes <= session->max_body || refuse_size(session, bytes, session->max_body);
}

static bool read_message(struct xsp_session *session, struct xsp_message *message,
                         uint64_t deadline)
{
    struct header header = {};
    /* The first byte alone, so that a caller who speaks something else is told at once. */
    if (!receive_all(session, &header.version, 1, &deadline))
        return false;
    if (header.version != VERSION)
        return ph_fail(&session->error, "what arrived is not XSP version %d", VERSION);
    if (!receive_all(session, (char *)&header + 1, sizeof header - 1, &deadline))
        return false;
    if (be16toh(header.block_count) > 1)
        return ph_fail(&session->error, "a message has %d blocks, and the limit is 1",
                       be16toh(header.block_count));
    message->type = be16toh(header.type);
    if (header.block_count && !read_block(session, message, &deadline))
        return false;
    message->body = ph_alloc_zeroed(1, message->bytes + 1);
    return receive_all(session, message->body, message->bytes, &deadline);
}

bool xsp_read(struct xsp_session *session, struct xsp_message *message, uint64_t deadline)
{
    *message = (struct xsp_message){};
    if (!session->broken && read_message(session, message, deadline))
        return true;
    session->broken = true;
    free(message->body);
    *message = (struct xsp_message){};
    return false;
}

bool xsp_take_reason(struct xsp_session *session, const struct xsp_message *message)
{
    ph_fail(&session->error, "%s", message->body);
    for (char *letter = session->error.text; *letter; letter++) {
        if ((unsigned char)*letter < ' ' || *letter == 0x7f)
            *letter = '?';
    }
    return false;
}

bool xsp_expect(struct xsp_session *session, enum xsp_type type, int block, void *body,
                size_t bytes, uint64_t deadline)
{
    struct xsp_message message;
    if (!xsp_read(session, &message, deadline))
        return false;
    bool expected = message.type == type && message.block == block && message.bytes == bytes;
    if (expected && bytes)
        memcpy(body, message.body, bytes);
    else if (message.type == XSP_NACK)
        xsp_take_reason(session, &message);
    else if (!expected)
        ph_fail(&session->error, "a message of type %d with %zu bytes came out of order",
                message.type, message.bytes);
    free(message.body);
    return expected;
}

bool xsp_refuse(struct xsp_session *session)
{
    struct ph_error reason = session->error;
    xsp_write(session, XSP_NACK, XSP_BLOCK_REASON, reason.text, strlen(reason.text));
    session->error = reason;
    return false;
}
