#include "transport/api/forwarder/handshake.h"

#include "transport/base/system.h"

#include <endian.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NONCE_BYTES = 16, MAX_STRANGER_BODY = 64 };
enum side { CALLER, LISTENER };

static const char method[10] = "SIPHASH";

struct proof {
    uint64_t halves[2];
};

struct opening {
    uint8_t id[XSP_ID_BYTES];
    uint32_t hop_flags;
};

static struct proof prove(const struct secret *secret, const struct handshake *state,
                          enum side side)
{
    struct proof proof;
    for (int half = 0; half < 2; half++) {
        const uint64_t *nonces = state->nonces;
        uint64_t words[] = {nonces[0], nonces[1], nonces[2], nonces[3], 2 * side + half};
        proof.halves[half] = secret_sign(secret, words, sizeof words / sizeof *words);
    }
    return proof;
}

static bool verify(struct xsp_session *session, struct proof shown, struct proof right)
{
    return !((shown.halves[0] ^ right.halves[0]) | (shown.halves[1] ^ right.halves[1])) ||
           ph_fail(&session->error,
                   "the two sides have different secrets; run both as one user, or copy "
                   "~/.photon-forwarder-secret from the forwarder's host");
}

static bool send_token(struct xsp_session *session, enum xsp_type type, const void *token)
{
    return xsp_write(session, type, XSP_BLOCK_TOKEN, token, NONCE_BYTES);
}

static bool expect_token(struct xsp_session *session, enum xsp_type type, void *token,
                         uint64_t deadline)
{
    return xsp_expect(session, type, XSP_BLOCK_TOKEN, token, NONCE_BYTES, deadline);
}

bool ph_xsp_split_name(const char *name, char host[256], char port[32], struct ph_error *error)
{
    char text[256] = "";
    char extra;
    bool one_word = name && sscanf(name, "%255s %c", text, &extra) == 1;
    char *start = text + (*text == '[');
    char *bracket = strchr(start, ']');
    char *colon = strchr(bracket ? bracket : start, ':');
    char *mark = strchr(start, '/');
    if (!mark && colon && !strchr(colon + 1, ':')) /* A bare IPv6 address has several. */
        mark = colon;
    if (mark)
        *mark = '\0';
    if (bracket)
        *bracket = '\0';
    const char *digits = mark ? mark + 1 : "5006";
    char *end;
    long number = strtol(digits, &end, 10);
    if (!one_word || !*start || end == digits || *end || number < 0 || number > UINT16_MAX)
        return ph_fail(error, "'%.256s' is not an address; write HOST/PORT or HOST:PORT",
                       name ? name : "(null)");
    snprintf(host, 256, "%s", start);
    snprintf(port, 32, "%ld", number);
    return true;
}

/* Returns 0, or a value for errno. */
static int dial(struct xsp_session *session)
{
    struct addrinfo *found;
    int code = getaddrinfo(session->host, session->port,
                           &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code) {
        ph_fail(&session->error, "cannot find the host: %s", gai_strerror(code));
        return EHOSTUNREACH;
    }
    for (const struct addrinfo *next = found; next && session->socket < 0; next = next->ai_next) {
        int descriptor = socket(next->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (descriptor < 0) {
            code = errno;
            continue;
        }
        xsp_adopt(session, descriptor);
        do
            code = connect(descriptor, next->ai_addr, next->ai_addrlen) ? errno : 0;
        while (code == EINTR);
        if (code) {
            close(descriptor);
            session->socket = -1;
        }
    }
    freeaddrinfo(found);
    code = code == EINPROGRESS || code == EALREADY ? ETIMEDOUT : code;
    if (code)
        ph_fail(&session->error,
                "cannot connect: %s; check that photon-forwarder runs there, and that its --listen "
                "address is one that this host can reach",
                strerror(code));
    return code;
}

static bool introduce(struct xsp_session *session, uint32_t hop_flags)
{
    struct secret secret;
    struct handshake state;
    memcpy(state.nonces, session->id, XSP_ID_BYTES);
    uint64_t deadline = xsp_deadline(6 * XSP_PATIENCE_SECONDS); /* A whole job may be calling. */
    if (!secret_read(&secret, false, &session->error) ||
        !xsp_write(session, XSP_AUTH_TYPE, XSP_BLOCK_AUTH_TYPE, method, sizeof method) ||
        !expect_token(session, XSP_AUTH_TOKEN, state.nonces + 2, deadline))
        return false;
    struct opening opening = {.hop_flags = htobe32(hop_flags)};
    memcpy(opening.id, session->id, XSP_ID_BYTES);
    struct proof proof = prove(&secret, &state, CALLER);
    return send_token(session, XSP_AUTH_TOKEN, &proof) &&
           xsp_write(session, XSP_OPEN, XSP_BLOCK_OPEN, &opening, sizeof opening) &&
           expect_token(session, XSP_ACK, &proof, deadline) &&
           verify(session, proof, prove(&secret, &state, LISTENER));
}

bool handshake_call(struct xsp_session *session, uint32_t hop_flags)
{
    int code = dial(session);
    if (!code && !introduce(session, hop_flags)) {
        close(session->socket);
        session->socket = -1;
        session->broken = false;
        code = EACCES;
    }
    errno = code;
    return !code;
}

bool handshake_hear(struct xsp_session *session, const struct secret *secret,
                    struct handshake *state)
{
    uint64_t deadline = xsp_deadline(XSP_PATIENCE_SECONDS);
    session->max_body = MAX_STRANGER_BODY;
    char offered[sizeof method];
    if (!xsp_expect(session, XSP_AUTH_TYPE, XSP_BLOCK_AUTH_TYPE, offered, sizeof offered, deadline))
        return false;
    if (memcmp(offered, method, sizeof method) != 0)
        return ph_fail(&session->error, "a session must prove the secret, by method %s", method);
    *state = (struct handshake){.nonces = {0, 0, ph_random(), ph_random()}};
    struct proof proof;
    struct opening opening;
    if (!send_token(session, XSP_AUTH_TOKEN, state->nonces + 2) ||
        !expect_token(session, XSP_AUTH_TOKEN, &proof, deadline) ||
        !xsp_expect(session, XSP_OPEN, XSP_BLOCK_OPEN, &opening, sizeof opening, deadline))
        return false;
    memcpy(session->id, opening.id, XSP_ID_BYTES);
    memcpy(state->nonces, opening.id, XSP_ID_BYTES);
    state->hop_flags = be32toh(opening.hop_flags);
    return verify(session, proof, prove(secret, state, CALLER));
}

bool handshake_welcome(struct xsp_session *session, const struct secret *secret,
                       const struct handshake *state)
{
    session->max_body = XSP_MAX_BODY;
    struct proof proof = prove(secret, state, LISTENER);
    return send_token(session, XSP_ACK, &proof);
}
