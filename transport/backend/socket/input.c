/* Frames are read into an inbox that all lanes share, and a lane keeps it only while a frame is
 * incomplete. The bytes of a transfer go from the kernel straight to their place. */
#include "transport/backend/socket/lane.h"

#include "transport/base/arithmetic.h"
#include "transport/memory/atomic.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READS_PER_POLL = 4,
    USUAL_READ = 68 * 1024,
    /* A large frame is likely to be followed by another. Little of that is read with it, since
     * that much has to be moved. */
    LARGE = 16 * 1024,
    PEEK = 512,
};

/* The lane's own pointer is NULL meanwhile, so that a receiver may cut the lane. */
struct inbox {
    char *bytes;
    size_t start, end;
};

static size_t inbox_capacity(const struct lanes *set)
{
    return sizeof(struct frame) + set->backend.max_message + USUAL_READ;
}

static bool lose(struct lane *lane, const char *cause)
{
    struct ph_backend_events *events = lane->set->backend.events;
    lane_cut(lane);
    events->failed(events, lane->rank, cause);
    return false;
}

static struct ph_transfer *oldest(const struct posted_list *list)
{
    struct posted *first = STAILQ_FIRST(list);
    return first ? ph_container_of(first, struct ph_transfer, scratch) : nullptr;
}

static void finish_oldest(struct lane *lane, struct posted_list *list)
{
    struct ph_backend_events *events = lane->set->backend.events;
    struct ph_transfer *transfer = oldest(list);
    STAILQ_REMOVE_HEAD(list, next);
    lane->transfers--;
    events->transferred(events, transfer);
}

/* Where the next byte of a transfer goes, or NULL if it is to be dropped. A write's region may go
 * away between two reads, so it is looked up for each. */
static char *landing_place(const struct lane *lane)
{
    struct ph_backend_events *events = lane->set->backend.events;
    const struct transfer_frame *rest = &lane->landing;
    if (rest->frame.kind == FRAME_WRITE)
        return events->resolve(events, lane->rank, true, rest->place, rest->frame.bytes);
    const struct ph_transfer *read = oldest(&lane->reads);
    return (char *)read->local + read->bytes - rest->frame.bytes;
}

static void landed(struct lane *lane, size_t bytes)
{
    lane->landing.place.address += bytes;
    lane->landing.frame.bytes -= bytes;
    if (lane->landing.frame.bytes)
        return;
    /* Readers see these bytes before what later frames store; a fence rests on this. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    if (lane->landing.frame.kind == FRAME_WRITE)
        lane->writes_landed++;
    else
        finish_oldest(lane, &lane->reads);
}

/* Without a transfer's bytes. 0 if it is not allowed. */
static size_t length_of(const struct lane *lane, struct frame frame)
{
    if (ph_likely(frame.kind == FRAME_MESSAGE)) {
        bool possible = frame.bytes - 1 < lane->set->backend.max_message && frame.bytes % 8 == 0;
        return possible ? sizeof frame + frame.bytes : 0;
    }
    bool possible = lane->set->has_transfers && frame.bytes && frame.kind <= FRAME_DATA;
    return possible ? sizeof(struct transfer_frame) : 0;
}

/* Returns false for a reply to nothing. */
static bool take_transfer_frame(struct lane *lane, const struct transfer_frame *whole)
{
    struct frame frame = whole->frame;
    switch (frame.kind) {
    case FRAME_WRITE:
        lane->landing = *whole;
        return true;
    case FRAME_READ:
        lane_answer_read(lane, whole);
        return true;
    case FRAME_WRITTEN:
        for (; frame.bytes && oldest(&lane->writes); frame.bytes--)
            finish_oldest(lane, &lane->writes);
        return !frame.bytes;
    default:
        lane->landing.frame = frame;
        return oldest(&lane->reads) && oldest(&lane->reads)->bytes == frame.bytes;
    }
}

static void move_to_front(struct inbox *inbox)
{
    memmove(inbox->bytes, inbox->bytes + inbox->start, inbox->end - inbox->start);
    inbox->end -= inbox->start;
    inbox->start = 0;
}

static void land_from_inbox(struct lane *lane, struct inbox *inbox)
{
    size_t bytes = ph_min(lane->landing.frame.bytes, inbox->end - inbox->start);
    char *place = landing_place(lane);
    if (place)
        ph_copy_for_peer(place, inbox->bytes + inbox->start, bytes);
    inbox->start += bytes;
    if (inbox->start % 8)
        move_to_front(inbox);
    landed(lane, bytes);
}

/* Takes every whole frame. Returns how many bytes the next one lacks, as far as that is known. */
static size_t take_frames(struct lane *lane, struct inbox *inbox)
{
    struct ph_backend_events *events = lane->set->backend.events;
    for (size_t held; (held = inbox->end - inbox->start) && lane_is_open(lane);) {
        if (ph_unlikely(lane->landing.frame.bytes)) {
            land_from_inbox(lane, inbox);
            continue;
        }
        const struct frame *frame = (const struct frame *)(inbox->bytes + inbox->start);
        size_t length = held < sizeof *frame ? sizeof *frame : length_of(lane, *frame);
        if (length > held)
            return length - held;
        inbox->start += length;
        if (length && frame->kind == FRAME_MESSAGE)
            events->received(events, lane->rank, frame + 1, frame->bytes);
        else if (!length || !take_transfer_frame(lane, (const struct transfer_frame *)frame))
            lose(lane, "it sent a message of an impossible length");
    }
    return 0;
}

/* Returns whether there may be more. */
static bool read_some(struct lane *lane, struct inbox *inbox, size_t lacking)
{
    char *place = ph_unlikely(lane->landing.frame.bytes) ? landing_place(lane) : nullptr;
    size_t direct = place ? lane->landing.frame.bytes : 0;
    size_t wanted = place ? PEEK : lacking >= LARGE ? lacking + PEEK : USUAL_READ;
    if (inbox->start == inbox->end)
        inbox->start = inbox->end = 0;
    else if (inbox->end - inbox->start <= PEEK || inbox->end + wanted > inbox_capacity(lane->set))
        move_to_front(inbox);
    struct iovec parts[] = {{place, direct}, {inbox->bytes + inbox->end, wanted}};
    int descriptor = lane->socket.descriptor;
    ssize_t got = place ? syscall(SYS_recvmsg, descriptor,
                                  &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_DONTWAIT)
                        : syscall(SYS_recvfrom, descriptor, parts[1].iov_base, wanted, MSG_DONTWAIT,
                                  nullptr, nullptr);
    if (got < 0 && errno == EAGAIN)
        return false;
    if (got <= 0) {
        int cause = got ? errno : lane->write_error;
        return lose(lane, cause ? strerror(cause) : "it closed the connection");
    }
    lane->traffic += got;
    inbox->end += got - ph_min(got, direct);
    if (place)
        landed(lane, ph_min(got, direct));
    return (size_t)got == direct + wanted;
}

static struct inbox take_inbox(struct lane *lane)
{
    struct lanes *set = lane->set;
    char **owner = lane->inbox ? &lane->inbox : &set->spare_inbox;
    struct inbox inbox = {*owner ? *owner : ph_alloc(inbox_capacity(set)), lane->start, lane->end};
    *owner = nullptr;
    return inbox;
}

static void put_back(struct lane *lane, struct inbox inbox)
{
    bool kept = inbox.start != inbox.end && lane_is_open(lane);
    lane->start = kept ? inbox.start : 0;
    lane->end = kept ? inbox.end : 0;
    if (kept)
        lane->inbox = inbox.bytes;
    else if (!lane->set->spare_inbox)
        lane->set->spare_inbox = inbox.bytes;
    else
        free(inbox.bytes);
}

bool lane_receive(struct lane *lane)
{
    uint64_t traffic = lane->traffic;
    struct inbox inbox = take_inbox(lane);
    size_t lacking = take_frames(lane, &inbox);
    bool more = true;
    for (int reads = 0; more && reads < READS_PER_POLL && lane_is_open(lane); reads++) {
        more = read_some(lane, &inbox, lacking);
        lacking = take_frames(lane, &inbox);
    }
    put_back(lane, inbox);
    if (ph_unlikely(lane->writes_landed) && lane_is_open(lane))
        lane_answer_writes(lane, lane->writes_landed);
    lane->writes_landed = 0;
    return lane->traffic != traffic || !lane_is_open(lane);
}
