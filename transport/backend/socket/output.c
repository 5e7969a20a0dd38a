/* A frame goes straight to the kernel. What that does not take waits in the lane: a message as a
 * copy, and the bytes of a transfer where they lie. */
#include "transport/backend/socket/lane.h"

#include "transport/base/arithmetic.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_PARTS = 8,
    GATHERED_BYTES = 2048, /* copying this much is quicker than the kernel's gathering */
    LANE_COPY_LIMIT = 64 * 1024,
    SET_COPY_LIMIT = 4 * 1024 * 1024,
    MAX_TRANSFERS = 64,
};

struct unsent {
    STAILQ_ENTRY(unsent) next;
    struct ph_transfer *write;  /* the body is its source, ... */
    struct ph_remote_key place; /* ... or else lies here */
    size_t head_bytes, body_bytes, sent;
    char head[];
};

/* Returns how many bytes are off our hands; a broken socket swallows them all. */
static size_t write_some(struct lane *lane, struct iovec *parts, int count, size_t bytes)
{
    int descriptor = lane->socket.descriptor;
    int flags = MSG_DONTWAIT | MSG_NOSIGNAL;
    ssize_t written =
        count == 1 ? syscall(SYS_sendto, descriptor, parts->iov_base, bytes, flags, nullptr, 0)
                   : syscall(SYS_sendmsg, descriptor,
                             &(struct msghdr){.msg_iov = parts, .msg_iovlen = count}, flags);
    if (ph_likely(written >= 0)) {
        /* The kernel would take the engine's probes for a stopped peer almost without end. */
        lane->traffic += bytes > PH_HEADER_ROOM ? written : 0;
        return written;
    }
    if (errno == EAGAIN || errno == ENOBUFS || errno == ENOMEM)
        return 0;
    if (errno != EPIPE && errno != ECONNRESET)
        lane->write_error = errno;
    shutdown(descriptor, SHUT_RDWR);
    return bytes;
}

static void count_copied(struct lane *lane, size_t change)
{
    lane->copied_bytes += change;
    lane->set->copied_bytes += change;
}

static struct unsent *append(struct lane *lane, const struct iovec *parts, int count, size_t bytes)
{
    struct unsent *unsent = ph_alloc(sizeof *unsent + bytes);
    *unsent = (struct unsent){.head_bytes = bytes};
    ph_gather(unsent->head, parts, count);
    STAILQ_INSERT_TAIL(&lane->unsent, unsent, next);
    count_copied(lane, bytes);
    return unsent;
}

static void remove_oldest(struct lane *lane)
{
    struct unsent *unsent = STAILQ_FIRST(&lane->unsent);
    STAILQ_REMOVE_HEAD(&lane->unsent, next);
    count_copied(lane, -unsent->head_bytes);
    free(unsent);
}

void lane_drop_unsent(struct lane *lane)
{
    while (lane_is_backed_up(lane))
        remove_oldest(lane);
}

/* A place is looked up for each write, since its region may go away between two. */
static char *body_of(const struct lane *lane, const struct unsent *unsent)
{
    struct ph_backend_events *events = lane->set->backend.events;
    if (unsent->write)
        return unsent->write->local;
    return events->resolve(events, lane->rank, false, unsent->place, unsent->body_bytes);
}

/* Returns whether nothing is left. */
static bool write_all(struct lane *lane)
{
    struct ph_backend_events *events = lane->set->backend.events;
    for (struct unsent *unsent; (unsent = STAILQ_FIRST(&lane->unsent));) {
        size_t of_head = ph_min(unsent->sent, unsent->head_bytes);
        size_t of_body = unsent->sent - of_head;
        struct iovec parts[2] = {{unsent->head + of_head, unsent->head_bytes - of_head}};
        if (unsent->body_bytes)
            parts[1] =
                (struct iovec){body_of(lane, unsent) + of_body, unsent->body_bytes - of_body};
        size_t total = unsent->head_bytes + unsent->body_bytes;
        unsent->sent += write_some(lane, parts, 2, total - unsent->sent);
        if (unsent->sent < total)
            return false;
        struct ph_transfer *write = unsent->write;
        remove_oldest(lane);
        if (write && !lane->write_error)
            events->source_free(events, write);
    }
    return true;
}

static void await_room(struct lane *lane, bool wanted)
{
    lanes_watch(lane->set, &lane->socket, EPOLL_CTL_MOD, EPOLLIN | (wanted ? EPOLLOUT : 0));
}

void lane_send_rest(struct lane *lane)
{
    if (write_all(lane))
        await_room(lane, false);
}

static void send_frame(struct lane *lane, struct iovec *parts, int count, size_t bytes)
{
    bool first = !lane_is_backed_up(lane);
    size_t sent = first ? write_some(lane, parts, count, bytes) : 0;
    if (ph_likely(sent == bytes))
        return;
    append(lane, parts, count, bytes)->sent = sent;
    if (first)
        await_room(lane, true);
}

static void send_with_body(struct lane *lane, struct transfer_frame *head,
                           struct ph_transfer *write, struct ph_remote_key place)
{
    bool first = !lane_is_backed_up(lane);
    struct unsent *unsent = append(lane, &(struct iovec){head, sizeof *head}, 1, sizeof *head);
    unsent->write = write;
    unsent->place = place;
    unsent->body_bytes = head->frame.bytes;
    if (first && !write_all(lane))
        await_room(lane, true);
}

enum ph_post lane_send(struct lane *lane, const struct iovec *parts, int count, size_t bytes)
{
    /* Messages may queue behind transfers, or a long run of those would starve them. */
    if (lane_is_backed_up(lane) &&
        (lane->copied_bytes > LANE_COPY_LIMIT || lane->set->copied_bytes > SET_COPY_LIMIT))
        return PH_RETRY;
    struct {
        struct frame frame;
        char gathered[GATHERED_BYTES];
    } whole;
    whole.frame = (struct frame){bytes, FRAME_MESSAGE};
    if (bytes <= GATHERED_BYTES) {
        ph_gather(whole.gathered, parts, count);
        bytes += sizeof whole.frame;
        send_frame(lane, &(struct iovec){&whole, bytes}, 1, bytes);
    } else {
        struct iovec all[MAX_PARTS] = {{&whole, sizeof whole.frame}};
        memcpy(all + 1, parts, count * sizeof *parts);
        send_frame(lane, all, count + 1, sizeof whole.frame + bytes);
    }
    return PH_DONE;
}

enum ph_post lane_transfer(struct lane *lane, struct ph_transfer *transfer)
{
    if (lane->transfers == MAX_TRANSFERS)
        return PH_RETRY;
    lane->transfers++;
    struct posted_list *list = transfer->write ? &lane->writes : &lane->reads;
    STAILQ_INSERT_TAIL(list, (struct posted *)transfer->scratch, next);
    struct transfer_frame request = {
        .frame = {transfer->bytes, transfer->write ? FRAME_WRITE : FRAME_READ},
        .place = transfer->remote};
    if (transfer->write)
        send_with_body(lane, &request, transfer, request.place);
    else
        send_frame(lane, &(struct iovec){&request, sizeof request}, 1, sizeof request);
    return PH_PENDING;
}

void lane_answer_read(struct lane *lane, const struct transfer_frame *request)
{
    struct transfer_frame data = {.frame = {request->frame.bytes, FRAME_DATA}};
    send_with_body(lane, &data, nullptr, request->place);
}

void lane_answer_writes(struct lane *lane, uint32_t count)
{
    struct transfer_frame written = {.frame = {count, FRAME_WRITTEN}};
    send_frame(lane, &(struct iovec){&written, sizeof written}, 1, sizeof written);
}
