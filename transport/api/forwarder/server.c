/* Sessions and their slots. */
#include "transport/api/forwarder/server.h"

#include "transport/api/forwarder/draft.h"
#include "transport/api/forwarder/handshake.h"
#include "transport/api/forwarding.h"
#include "transport/base/system.h"
#include "transport/pwc/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netdb.h>
#include <photon.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { DESCRIPTORS_PER_CLIENT = 8 };

struct photon_xsp_options server_options;

static struct secret secret;
static atomic_int stop_event = -1; /* until it is configured */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct client *clients[PH_MAX_GUESTS];
static int slot_count;

void server_log(const struct xsp_session *session, const char *format, ...)
{
    char line[2048];
    int length = snprintf(line, sizeof line, "%s/%s: ", session->host, session->port);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    if (server_options.log)
        server_options.log(line);
}

void forwarder_set_slots(int slots)
{
    if (slots)
        ph_allow_descriptors((size_t)slots * DESCRIPTORS_PER_CLIENT);
    slot_count = slots;
}

static bool configure(const struct photon_xsp_options *options, struct ph_error *error)
{
    if (!slot_count || stop_event >= 0)
        return ph_fail(error, "call this once, after photon_init with forwarder.use_forwarder set "
                              "and address >= nproc");
    if (!options || !options->directory || !options->max_frame_bytes || !options->max_file_bytes ||
        options->max_file_bytes > INT64_MAX || options->idle_seconds < 1)
        return ph_fail(error, "give a directory, and limits above 0");
    if (!drafts_confine(options->directory, error) || !secret_read(&secret, true, error))
        return false;
    server_options = *options;
    stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return stop_event >= 0 || ph_fail(error, "cannot create an eventfd: %s", strerror(errno));
}

int photon_xsp_configure(const struct photon_xsp_options *options)
{
    struct ph_error error;
    if (configure(options, &error))
        return PHOTON_OK;
    dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, error.text);
    return PHOTON_ERROR;
}

void photon_xsp_stop(void)
{
    eventfd_write(stop_event, 1);
}

/* The engine gets a descriptor of its own, since the welcome has yet to leave by this one. */
static bool attach_lane(struct xsp_session *lane)
{
    bool attached = ph_fail(&lane->error, "no session awaits a lane with that ticket");
    pthread_mutex_lock(&lock);
    for (int slot = 0; slot < slot_count; slot++) {
        struct client *client = clients[slot];
        if (!client || !client->awaits_lane ||
            memcmp(client->writer.card.ticket, lane->id, XSP_ID_BYTES) != 0)
            continue;
        int socket = fcntl(lane->socket, F_DUPFD_CLOEXEC, 0);
        attached = socket < 0
                       ? ph_fail(&lane->error, "cannot keep the lane: %s", strerror(errno))
                       : ph_guest_open(client->rank, socket, client->writer.bell, &lane->error);
        if (!attached && socket >= 0)
            close(socket);
        client->awaits_lane = false;
        client->has_lane = attached;
    }
    pthread_mutex_unlock(&lock);
    return attached;
}

static void name_caller(struct xsp_session *session)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    if (getpeername(session->socket, (struct sockaddr *)&address, &length) == 0)
        getnameinfo((struct sockaddr *)&address, length, session->host, sizeof session->host,
                    session->port, sizeof session->port, NI_NUMERICHOST | NI_NUMERICSERV);
}

void photon_xsp_refuse(libxspSess *sess)
{
    if (!sess)
        return;
    server_log(sess, "refused: %s", xsp_session_error(sess));
    xsp_refuse(sess);
}

libxspSess *photon_xsp_accept(int socket)
{
    struct xsp_session *session = xsp_create();
    session->accepted = true;
    session->interrupt = stop_event;
    xsp_adopt(session, socket);
    name_caller(session);
    struct handshake handshake = {};
    bool heard = stop_event >= 0 ? handshake_hear(session, &secret, &handshake)
                                 : ph_fail(&session->error, "the forwarder is not configured");
    bool is_lane = handshake.hop_flags & XSP_HOP_LANE;
    if (!heard || (is_lane && !attach_lane(session)))
        photon_xsp_refuse(session);
    else if (handshake_welcome(session, &secret, &handshake) && !is_lane)
        return session;
    xsp_destroy(session);
    return nullptr;
}

/* With the lock held. NULL finds a free slot. */
static int slot_of(const struct xsp_session *session)
{
    for (int slot = 0; slot < slot_count; slot++) {
        if ((clients[slot] ? clients[slot]->session : nullptr) == session)
            return slot;
    }
    return -1;
}

static struct client *client_of(struct xsp_session *session)
{
    if (!session)
        return nullptr;
    pthread_mutex_lock(&lock);
    int slot = slot_of(session);
    struct client *client = slot < 0 ? nullptr : clients[slot];
    pthread_mutex_unlock(&lock);
    if (!client)
        ph_fail(&session->error, "the session is not registered");
    return client;
}

static int status_of(bool succeeded)
{
    return succeeded ? PHOTON_OK : PHOTON_ERROR;
}

static bool take_slot(struct xsp_session *session)
{
    if (stop_event < 0 || !session->accepted || slot_of(session) >= 0)
        return ph_fail(&session->error, "pass a new session from photon_xsp_accept");
    int slot = slot_of(nullptr);
    if (slot < 0)
        return ph_fail(&session->error, "all %d client slots are taken; raise --clients",
                       slot_count);
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0)
        return ph_fail(&session->error, "cannot create an eventfd: %s", strerror(errno));
    clients[slot] = ph_alloc(sizeof **clients);
    *clients[slot] = (struct client){session, ph_job.size + slot, .writer.bell = bell};
    return true;
}

int photon_xsp_register_session(libxspSess *sess)
{
    pthread_mutex_lock(&lock);
    bool taken = sess && take_slot(sess);
    pthread_mutex_unlock(&lock);
    return status_of(taken);
}

int photon_xsp_unregister_session(libxspSess *sess)
{
    struct client *client = client_of(sess);
    if (!client)
        return PHOTON_ERROR;
    pthread_mutex_lock(&lock);
    client->awaits_lane = false;
    pthread_mutex_unlock(&lock);
    ph_guest_expel(client->rank, "its session has ended");
    rendezvous_settle_guest(client->rank);
    if (client->next_option > XSP_PHOTON_CI)
        writer_depart(&client->writer);
    close(client->writer.bell);
    pthread_mutex_lock(&lock);
    clients[client->rank - ph_job.size] = nullptr;
    pthread_mutex_unlock(&lock);
    free(client);
    return PHOTON_OK;
}

static bool is_in_turn(struct client *client, int option, const void *body, void *result,
                       int *result_bytes)
{
    if (!body || !result || !result_bytes)
        return ph_fail(&client->session->error, "a pointer argument is NULL");
    return option == client->next_option ||
           ph_fail(&client->session->error, "option %d came out of order; %d was due", option,
                   client->next_option);
}

int photon_xsp_forwarder_connect_peer(libxspSess *sess, void *remote_ci, void **ret_ci,
                                      int *ret_len)
{
    struct client *client = client_of(sess);
    if (!client || !is_in_turn(client, XSP_PHOTON_CI, remote_ci, ret_ci, ret_len))
        return PHOTON_ERROR;
    struct card *card = memcpy(&client->writer.card, remote_ci, sizeof *card);
    if (card->version != PROTOCOL_VERSION || card->rank < 0 || card->rank >= card->size)
        return status_of(ph_fail(&client->session->error,
                                 "the client has another release or byte order; use the same"));
    memcpy(card->ticket, (uint64_t[]){ph_random(), ph_random()}, XSP_ID_BYTES);
    writer_arrive(&client->writer);
    pthread_mutex_lock(&lock);
    client->awaits_lane = true;
    pthread_mutex_unlock(&lock);
    client->next_option++;
    *ret_ci = memcpy(ph_alloc(sizeof *card), card, sizeof *card);
    *ret_len = sizeof *card;
    server_log(sess, "rank %d of %d of job %016" PRIx64 " has slot %d", card->rank, card->size,
               card->job, client->rank - ph_job.size);
    return PHOTON_OK;
}

/* A file of a rank's own holds its blocks back to back, as if they were the whole array. */
static void make_private(struct description *description, int rank)
{
    size_t length = strlen(description->name);
    snprintf(description->name + length, sizeof description->name - length, "_%d", rank);
    struct block *block = &description->block;
    memcpy(block->sizes, block->subsizes, sizeof block->sizes);
    memset(block->starts, 0, sizeof block->starts);
    block->array_bytes = block->bytes;
}

static bool keep_description(struct client *client, const void *data, size_t bytes,
                             struct ph_error *error)
{
    struct description *description = &client->description;
    const struct block *block = &description->block;
    if (!description_parse(data, bytes, description, error))
        return false;
    if (!server_options.assemble)
        make_private(description, client->writer.card.rank);
    if (block->bytes > server_options.max_frame_bytes)
        return ph_fail(error,
                       "a frame of %" PRIu64 " bytes is over the limit of %" PRIu64
                       "; raise --max-frame",
                       block->bytes, server_options.max_frame_bytes);
    if (block->array_bytes > server_options.max_file_bytes / description->frames)
        return ph_fail(error,
                       "%d frames of %" PRIu64 " bytes are over a file's limit of %" PRIu64
                       "; raise --max-file",
                       description->frames, block->array_bytes, server_options.max_file_bytes);
    return true;
}

int photon_xsp_set_info(libxspSess *sess, void *info, int size, void **ret_info, int *ret_size,
                        photon_info_t type)
{
    struct client *client = client_of(sess);
    if (!client || !is_in_turn(client, type, info, ret_info, ret_size))
        return PHOTON_ERROR;
    struct ph_error *error = &client->session->error;
    *ret_info = nullptr;
    *ret_size = 0;
    if (type == PHOTON_IO) {
        client->has_description = keep_description(client, info, size < 0 ? 0 : size, error);
        return status_of(client->has_description);
    }
    if (type == PHOTON_CI || size != sizeof(struct photon_buffer_t))
        return status_of(ph_fail(error, "option %d with %d bytes locates no ledger", type, size));
    *ret_info = ph_alloc_zeroed(1, size);
    *ret_size = size;
    client->next_option++;
    return PHOTON_OK;
}

int photon_xsp_do_io(libxspSess *sess)
{
    struct client *client = client_of(sess);
    if (!client)
        return PHOTON_ERROR;
    pthread_mutex_lock(&lock);
    bool ready = client->has_description && client->has_lane;
    pthread_mutex_unlock(&lock);
    client->has_description = false;
    if (ready)
        return status_of(transfer_run(client));
    ph_fail(&client->session->error, "the session has no lane, or has described no file");
    photon_xsp_refuse(sess);
    return PHOTON_ERROR;
}
