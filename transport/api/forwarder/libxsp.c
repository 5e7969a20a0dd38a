/* The public face of a session. */
#include "transport/api/forwarder/handshake.h"

#include <errno.h>
#include <libxsp_client.h>
#include <stdlib.h>

static int invalid(void)
{
    errno = EINVAL;
    return -1;
}

int libxsp_init(void)
{
    return 0;
}

libxspSess *xsp_session(void)
{
    return xsp_create();
}

int xsp_sess_appendchild(libxspSess *sess, char *child, unsigned int)
{
    struct xsp_session *session = sess;
    if (session && *session->host)
        ph_fail(&session->error, "a session has only one hop");
    else if (session && ph_xsp_split_name(child, session->host, session->port, &session->error))
        return 0;
    return invalid();
}

int xsp_connect(libxspSess *sess)
{
    struct xsp_session *session = sess;
    if (!session)
        return invalid();
    if (*session->host && session->socket < 0)
        return handshake_call(session, XSP_HOP_NATIVE) ? 0 : -1;
    ph_fail(&session->error, "the session has no hop, or is connected already");
    return invalid();
}

static bool is_connected(struct xsp_session *session)
{
    return session &&
           (session->socket >= 0 || ph_fail(&session->error, "the session is not connected"));
}

int xsp_send_msg(libxspSess *sess, const void *buf, uint64_t len, int opt_type)
{
    bool sent =
        is_connected(sess) && (buf || !len) && xsp_write(sess, XSP_DATA, opt_type, buf, len);
    return sent ? (int)len + !len : 0;
}

int xsp_recv_msg(libxspSess *sess, void **ret_buf, uint64_t *len, int *ret_type)
{
    struct xsp_session *session = sess;
    if (!ret_buf || !len || !ret_type)
        return 0;
    struct xsp_message message = {};
    if (is_connected(session) && xsp_read(session, &message, XSP_NO_DEADLINE) &&
        message.type != XSP_DATA) {
        if (message.type == XSP_NACK)
            xsp_take_reason(session, &message);
        else
            ph_fail(&session->error, "a message of type %d carries no option", message.type);
        free(message.body);
        message = (struct xsp_message){};
    }
    *ret_buf = message.body;
    *len = message.bytes;
    *ret_type = message.block;
    return (int)message.bytes;
}

int xsp_close2(libxspSess *sess)
{
    if (!sess)
        return invalid();
    if (is_connected(sess))
        xsp_write(sess, XSP_CLOSE, 0, nullptr, 0);
    xsp_destroy(sess);
    return 0;
}

const char *xsp_session_error(libxspSess *sess)
{
    return sess ? ((struct xsp_session *)sess)->error.text : "the session is NULL";
}
