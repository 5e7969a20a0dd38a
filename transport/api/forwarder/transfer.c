/* One file's frames. The engine's thread receives into one buffer while this thread writes the
 * other. */
#include "transport/api/forwarder/server.h"
#include "transport/base/system.h"
#include "transport/pwc/guest.h"

#include <errno.h>
#include <inttypes.h>
#include <photon.h>
#include <string.h>
#include <sys/mman.h>

enum { BUFFERS = 2 };

struct transfer {
    struct client *client;
    struct assembly *assembly;
    int frames;
    size_t frame_bytes, memory_bytes;
    char *memory;
    photon_rid adverts[BUFFERS]; /* 0 for none */
    bool ended;                  /* the client has asked for the outcome */
    uint64_t deadline;
    struct ph_error error;
};

static atomic_size_t memory_in_use;

static bool map_buffers(struct transfer *transfer)
{
    size_t bytes = transfer->memory_bytes;
    size_t limit = ph_memory_limit() / 2;
    if (bytes > limit || atomic_fetch_add(&memory_in_use, bytes) > limit - bytes) {
        memory_in_use -= bytes > limit ? 0 : bytes;
        return ph_fail(&transfer->error,
                       "%zu more bytes of buffers would take over half of the forwarder's memory",
                       bytes);
    }
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        memory_in_use -= bytes;
        return ph_fail(&transfer->error, "cannot map %zu bytes: %s", bytes, strerror(errno));
    }
    madvise(memory, bytes, MADV_HUGEPAGE);
    transfer->memory = memory;
    return photon_register_buffer(memory, bytes) == PHOTON_OK ||
           ph_fail(&transfer->error, "cannot register the buffers");
}

static void release_buffers(struct transfer *transfer)
{
    for (int i = 0; i < BUFFERS; i++) {
        if (transfer->adverts[i])
            photon_cancel(transfer->adverts[i], 0);
    }
    if (!transfer->memory)
        return;
    photon_unregister_buffer(transfer->memory, transfer->memory_bytes);
    munmap(transfer->memory, transfer->memory_bytes);
    memory_in_use -= transfer->memory_bytes;
}

static char *buffer_of(const struct transfer *transfer, int frame)
{
    return transfer->memory + frame % BUFFERS * transfer->frame_bytes;
}

static bool advertise(struct transfer *transfer, int64_t frame)
{
    if (frame >= transfer->frames)
        return true;
    int status = photon_post_recv_buffer_rdma(
        transfer->client->rank, buffer_of(transfer, (int)frame), transfer->frame_bytes, (int)frame,
        &transfer->adverts[frame % BUFFERS]);
    ph_flush_all();
    return status == PHOTON_OK || ph_fail(&transfer->error, "cannot advertise a buffer");
}

static void restart_clock(struct transfer *transfer)
{
    if (!transfer->client->session->broken)
        transfer->deadline = xsp_deadline(server_options.idle_seconds);
}

/* Sleeps until something may have changed. False if there is no use in waiting any more, and the
 * session then says why. */
static bool doze(struct transfer *transfer)
{
    struct xsp_session *session = transfer->client->session;
    struct ph_error earlier = session->error;
    enum xsp_event event = xsp_wait(session, transfer->client->writer.bell, transfer->deadline);
    if (session->broken)
        session->error = earlier;
    if (event == XSP_BELL)
        return true;
    if (event != XSP_READABLE) {
        session->broken = true;
        return false;
    }
    transfer->ended = xsp_expect(session, XSP_DATA, XSP_PHOTON_END, nullptr, 0, transfer->deadline);
    if (!transfer->ended) { /* The last frames of a client that has exited may be on their way. */
        session->broken = true;
        transfer->deadline = xsp_deadline(1);
    }
    return true;
}

static bool await_frame(struct transfer *transfer, int frame)
{
    const struct client *client = transfer->client;
    photon_rid *advert = &transfer->adverts[frame % BUFFERS];
    restart_clock(transfer);
    do {
        if (assembly_state(transfer->assembly, &transfer->error) == ASSEMBLY_FAILED)
            return false;
        /* Asked first: whatever arrived before a loss still counts. */
        struct ph_error cause;
        bool lost = ph_guest_is_lost(client->rank, &cause);
        int arrived = 0;
        photon_test(*advert, &arrived, nullptr, nullptr);
        if (arrived > 0) {
            *advert = 0;
            return true;
        }
        if (lost || transfer->ended)
            return ph_fail(&transfer->error, "after %d of %d frames, %s", frame, transfer->frames,
                           lost ? cause.text : "it finalized the file; send every frame");
    } while (doze(transfer));
    return ph_fail(&transfer->error, "after %d of %d frames, %s", frame, transfer->frames,
                   client->session->error.text);
}

static bool write_frames(struct transfer *transfer)
{
    bool going = advertise(transfer, 0) && advertise(transfer, 1);
    for (int frame = 0; going && frame < transfer->frames; frame++)
        going = await_frame(transfer, frame) &&
                assembly_write(transfer->assembly, &transfer->client->description.block, frame,
                               buffer_of(transfer, frame), &transfer->error) &&
                advertise(transfer, (int64_t)frame + BUFFERS);
    return going;
}

/* A client that leaves now has done its part, so the file goes on without it. */
static bool await_publication(struct transfer *transfer)
{
    assembly_finish(transfer->assembly);
    restart_clock(transfer);
    for (enum assembly_state state;;) {
        state = assembly_state(transfer->assembly, &transfer->error);
        if (state >= ASSEMBLY_PUBLISHED)
            return state == ASSEMBLY_PUBLISHED;
        if (!doze(transfer))
            return ph_fail(&transfer->error, "while it waited for the other ranks, %s",
                           transfer->client->session->error.text);
    }
}

/* The buffers stay until the client has stopped putting to them. */
static void await_end(struct transfer *transfer, bool written)
{
    struct xsp_session *session = transfer->client->session;
    struct ph_error cause = session->error;
    if (!written && !transfer->ended)
        xsp_write(session, XSP_DATA, XSP_PHOTON_FAULT, transfer->error.text,
                  strlen(transfer->error.text));
    session->error = cause;
    restart_clock(transfer);
    while (!transfer->ended && !session->broken)
        doze(transfer);
}

static bool receive_file(struct transfer *transfer)
{
    struct client *client = transfer->client;
    const char *name = client->description.name;
    server_log(client->session, "writing %s: %d frames of %zu bytes", name, transfer->frames,
               transfer->frame_bytes);
    xsp_write(client->session, XSP_ACK, 0, nullptr, 0);
    bool written = write_frames(transfer);
    if (!written)
        assembly_fail(transfer->assembly, &client->writer, transfer->error.text);
    written = written && await_publication(transfer);
    assembly_leave(transfer->assembly);
    if (written)
        server_log(client->session, "wrote %s", name);
    else
        server_log(client->session, "gave up %s: %s", name, transfer->error.text);
    await_end(transfer, written);
    return written;
}

bool transfer_run(struct client *client)
{
    struct xsp_session *session = client->session;
    const struct description *description = &client->description;
    struct transfer transfer = {.client = client,
                                .frames = description->frames,
                                .frame_bytes = description->block.bytes,
                                .memory_bytes = description->block.bytes *
                                                ph_min(description->frames, BUFFERS)};
    if (map_buffers(&transfer))
        transfer.assembly = assembly_join(&client->writer, description, &transfer.error);
    bool accepted = transfer.assembly;
    bool written = accepted && receive_file(&transfer);
    release_buffers(&transfer);
    if (!written)
        session->error = transfer.error;
    if (!accepted)
        photon_xsp_refuse(session);
    else if (transfer.ended && written)
        xsp_write(session, XSP_ACK, 0, nullptr, 0);
    else if (transfer.ended)
        xsp_refuse(session);
    return written;
}
