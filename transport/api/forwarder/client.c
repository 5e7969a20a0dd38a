/* A rank's side: its sessions with the forwarders, and the file that it has open on the first. */
#include "transport/api/forwarder/client.h"

#include "transport/api/forwarder/handshake.h"
#include "transport/api/forwarder/protocol.h"
#include "transport/api/forwarding.h"
#include "transport/pwc/guest.h"

#include <photon.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { REPLY_SECONDS = 60 };

struct forwarder {
    struct xsp_session *session;
    int rank;
    int frames;   /* of the open file, else 0 */
    bool faulted; /* the open file has failed */
    bool lost;
    struct ph_error cause;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct forwarder *forwarders;
static int forwarder_count;

static bool blame(const struct forwarder *forwarder, const char *cause, struct ph_error *error)
{
    return ph_fail(error, "the forwarder at %s/%s: %s", forwarder->session->host,
                   forwarder->session->port, cause);
}

static bool swap(struct xsp_session *session, int option, void *body, size_t bytes)
{
    return xsp_write(session, XSP_DATA, option, body, bytes) &&
           xsp_expect(session, XSP_DATA, option, body, bytes, xsp_deadline(REPLY_SECONDS));
}

static bool open_lane(struct forwarder *forwarder, const struct card *card)
{
    struct xsp_session *session = forwarder->session;
    struct xsp_session lane = *session;
    lane.socket = -1;
    memcpy(lane.id, card->ticket, XSP_ID_BYTES);
    if (handshake_call(&lane, XSP_HOP_LANE))
        return ph_guest_open(forwarder->rank, lane.socket, -1, &session->error);
    session->error = lane.error;
    return false;
}

static bool join(struct forwarder *forwarder)
{
    struct xsp_session *session = forwarder->session;
    struct card card = {PROTOCOL_VERSION, ph_engine_job_id(), ph_job.rank, ph_job.size, {}};
    bool joined = handshake_call(session, XSP_HOP_NATIVE) &&
                  swap(session, XSP_PHOTON_CI, &card, sizeof card) && open_lane(forwarder, &card);
    for (int option = XSP_PHOTON_RI; joined && option <= XSP_PHOTON_FI; option++)
        joined = swap(session, option, &(struct photon_buffer_t){}, sizeof(struct photon_buffer_t));
    return joined;
}

bool forwarders_connect(int count, char *const *names, struct ph_error *error)
{
    forwarders = ph_alloc_zeroed(count, sizeof *forwarders);
    for (int i = 0; i < count; i++) {
        struct forwarder *forwarder = &forwarders[forwarder_count++];
        struct xsp_session *session = forwarder->session = xsp_create();
        forwarder->rank = ph_job.size + i;
        if (!ph_xsp_split_name(names[i], session->host, session->port, error))
            return false;
        if (!join(forwarder))
            return blame(forwarder, session->error.text, error);
    }
    return true;
}

/* The first cause is the one that explains the rest. */
static void note_fault(struct forwarder *forwarder, const char *cause)
{
    if (!forwarder->faulted && !forwarder->lost)
        ph_fail(&forwarder->cause, "%s", cause);
    forwarder->faulted = true;
}

static void lose(struct forwarder *forwarder, const char *cause)
{
    note_fault(forwarder, cause);
    forwarder->lost = true;
    ph_guest_expel(forwarder->rank, cause);
}

/* Reads one message. Returns its type, or 0 for a notice or a failure. */
static enum xsp_type hear(struct forwarder *forwarder, uint64_t deadline)
{
    struct xsp_session *session = forwarder->session;
    struct xsp_message message;
    if (!xsp_read(session, &message, deadline) || message.type == XSP_CLOSE) {
        lose(forwarder, session->broken ? session->error.text : "it ended the session");
    } else if (message.type != XSP_ACK) {
        xsp_take_reason(session, &message);
        note_fault(forwarder, session->error.text);
    }
    free(message.body);
    return message.type == XSP_ACK || message.type == XSP_NACK ? message.type : 0;
}

static void catch_up(struct forwarder *forwarder)
{
    struct ph_error cause;
    bool cut = !forwarder->lost && ph_guest_is_lost(forwarder->rank, &cause);
    /* The reason for a cut may be just behind it. */
    uint64_t deadline = cut && !forwarder->faulted ? xsp_deadline(1) : 0;
    for (; !forwarder->lost && xsp_wait(forwarder->session, -1, deadline) == XSP_READABLE;
         deadline = 0)
        hear(forwarder, XSP_NO_DEADLINE);
    if (cut)
        lose(forwarder, cause.text);
}

/* Sends a request, and returns whether it was granted. */
static bool ask(struct forwarder *forwarder, int option, const void *body, size_t bytes,
                uint64_t deadline, struct ph_error *error)
{
    catch_up(forwarder);
    if (!forwarder->lost && !xsp_write(forwarder->session, XSP_DATA, option, body, bytes))
        lose(forwarder, forwarder->session->error.text);
    enum xsp_type reply = 0;
    while (!reply && !forwarder->lost)
        reply = hear(forwarder, deadline);
    forwarder->faulted = forwarder->lost;
    return reply == XSP_ACK || blame(forwarder, forwarder->cause.text, error);
}

static bool is_sound(struct forwarder *forwarder, struct ph_error *error)
{
    catch_up(forwarder);
    return !forwarder->faulted || blame(forwarder, forwarder->cause.text, error);
}

bool forwarder_is_sound(int rank, struct ph_error *error)
{
    pthread_mutex_lock(&lock);
    bool sound = is_sound(&forwarders[rank - ph_job.size], error);
    pthread_mutex_unlock(&lock);
    return sound;
}

bool forwarder_will_offer(int rank, int tag, struct ph_error *error)
{
    pthread_mutex_lock(&lock);
    struct forwarder *forwarder = &forwarders[rank - ph_job.size];
    bool will = is_sound(forwarder, error);
    if (will && !forwarder->frames)
        will = blame(forwarder, "no file is open there; call photon_io_init first", error);
    else if (will && tag >= forwarder->frames)
        will = ph_fail(error, "frame %d is past the %d that photon_io_init announced; raise niter",
                       tag, forwarder->frames);
    pthread_mutex_unlock(&lock);
    return will;
}

static bool close_file(struct forwarder *forwarder, struct ph_error *error)
{
    /* The end must not overtake a frame, nor an unused advert outlive its file. */
    rendezvous_settle_guest(forwarder->rank);
    bool written = ask(forwarder, XSP_PHOTON_END, nullptr, 0, XSP_NO_DEADLINE, error);
    rendezvous_settle_guest(forwarder->rank);
    forwarder->frames = 0;
    return written;
}

static bool has_forwarder(struct ph_error *error)
{
    if (ph_engine_is_inherited())
        return ph_fail(error, "a forked child is no part of the job; call this in the parent");
    return forwarder_count ||
           ph_fail(error, "there is no forwarder; set forwarder.use_forwarder and "
                          "forwarder.forwarder_eids for photon_init");
}

static int conclude(const char *call, bool succeeded, const struct ph_error *error)
{
    pthread_mutex_unlock(&lock);
    if (!succeeded)
        ph_warn(call, "%s", error->text);
    return succeeded ? PHOTON_OK : PHOTON_ERROR;
}

static bool open_file(const char *name, int mode, int frames, const struct view *view,
                      struct ph_error *error)
{
    if (!name || strlen(name) >= MAX_NAME)
        return ph_fail(error, "the file's name is NULL, or over %d bytes long", MAX_NAME - 1);
    if (forwarders->frames && !close_file(forwarders, error))
        return false;
    size_t bytes;
    char *description = description_encode(name, mode, frames, view, &bytes);
    bool accepted =
        ask(forwarders, XSP_PHOTON_IO, description, bytes, xsp_deadline(REPLY_SECONDS), error);
    free(description);
    forwarders->frames = accepted ? frames : 0;
    return accepted;
}

int ph_forwarder_open_file(const char *call, const char *name, int mode, int frames,
                           const struct view *view)
{
    struct ph_error error;
    pthread_mutex_lock(&lock);
    return conclude(call, has_forwarder(&error) && open_file(name, mode, frames, view, &error),
                    &error);
}

int photon_io_init_subarray(const char *file, int ndims, const int *sizes, const int *subsizes,
                            const int *starts, int order, size_t element_bytes, int niter)
{
    if (ndims < 1 || ndims > MAX_DIMENSIONS || !sizes || !subsizes || !starts || !element_bytes ||
        element_bytes > MAX_ELEMENT_BYTES) {
        ph_warn(__func__,
                "%d dimensions of %zu-byte elements, or a NULL array, are not supported; pass 1 to "
                "%d dimensions and 1 to %d bytes",
                ndims, element_bytes, MAX_DIMENSIONS, MAX_ELEMENT_BYTES);
        return PHOTON_ERROR;
    }
    struct view view = {{ndims}, element_bytes, false};
    int *next = mempcpy(view.integers + 1, sizes, ndims * sizeof(int));
    next = mempcpy(next, subsizes, ndims * sizeof(int));
    next = mempcpy(next, starts, ndims * sizeof(int));
    *next = order;
    return ph_forwarder_open_file(__func__, file, 0, niter, &view);
}

int photon_io_finalize(void)
{
    struct ph_error error;
    pthread_mutex_lock(&lock);
    bool written =
        has_forwarder(&error) &&
        (forwarders->frames ? close_file(forwarders, &error)
                            : ph_fail(&error, "no file is open; call photon_io_init first"));
    return conclude(__func__, written, &error);
}

/* The forwarder hangs up once the slot is free, so that the next job finds it so. */
static void take_leave(struct xsp_session *session)
{
    if (session->socket < 0 || !xsp_write(session, XSP_CLOSE, 0, nullptr, 0))
        return;
    uint64_t deadline = xsp_deadline(XSP_PATIENCE_SECONDS);
    for (struct xsp_message message; xsp_read(session, &message, deadline);)
        free(message.body);
}

bool forwarders_disconnect(const char *call)
{
    struct ph_error error;
    pthread_mutex_lock(&lock);
    bool written = !forwarder_count || !forwarders->frames || close_file(forwarders, &error);
    for (int i = 0; i < forwarder_count; i++) {
        struct xsp_session *session = forwarders[i].session;
        take_leave(session);
        ph_guest_expel(forwarders[i].rank, "Photon has stopped");
        rendezvous_settle_guest(forwarders[i].rank);
        xsp_destroy(session);
    }
    free(forwarders);
    forwarders = nullptr;
    forwarder_count = 0;
    return conclude(call, written, &error) == PHOTON_OK;
}
