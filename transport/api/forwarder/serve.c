/* One session from start to end, in the forwarder's public calls. */
#include "transport/api/forwarder/server.h"

#include <photon.h>
#include <stdlib.h>

/* Returns false if the session has to end. A file that is refused or fails does not end it. */
static bool answer(struct xsp_session *session, const struct xsp_message *request)
{
    int option = request->block;
    if (request->type != XSP_DATA || option > XSP_PHOTON_IO ||
        (option == XSP_PHOTON_CI && request->bytes != PHOTON_XSP_CI_BYTES))
        return ph_fail(&session->error,
                       "a message of type %d with option %d and %zu bytes means nothing here",
                       request->type, option, request->bytes);
    void *reply = nullptr;
    int bytes = 0;
    int status = option == XSP_PHOTON_CI
                     ? photon_xsp_forwarder_connect_peer(session, request->body, &reply, &bytes)
                     : photon_xsp_set_info(session, request->body, (int)request->bytes, &reply,
                                           &bytes, option);
    if (option == XSP_PHOTON_IO) {
        if (status == PHOTON_OK)
            photon_xsp_do_io(session);
        else
            photon_xsp_refuse(session);
        return true;
    }
    bool answered = status == PHOTON_OK && xsp_send_msg(session, reply, bytes, option) > 0;
    free(reply);
    return answered;
}

/* Returns whether the client took its leave. */
static bool converse(struct xsp_session *session)
{
    for (bool going = true; going;) {
        struct xsp_message request;
        going = xsp_read(session, &request, xsp_deadline(server_options.idle_seconds));
        bool leaves = request.type == XSP_CLOSE;
        going = going && !leaves && answer(session, &request);
        free(request.body);
        if (leaves)
            return true;
    }
    return false;
}

void photon_xsp_serve(libxspSess *sess)
{
    struct xsp_session *session = sess;
    if (!session)
        return;
    if (photon_xsp_register_session(session) != PHOTON_OK) {
        photon_xsp_refuse(session);
        /* Closing on the unread card would reset the connection, and might lose the reason. */
        xsp_expect(session, XSP_DATA, XSP_PHOTON_CI, &(struct card){}, sizeof(struct card),
                   xsp_deadline(1));
    } else {
        bool left = converse(session);
        if (!left)
            xsp_refuse(session);
        photon_xsp_unregister_session(session);
        server_log(session, "left%s%s", left ? "" : ": ", left ? "" : session->error.text);
    }
    xsp_destroy(session);
}
