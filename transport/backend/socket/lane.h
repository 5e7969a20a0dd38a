/* A lane carries one peer's messages and transfers over a connected stream socket, in the order
 * posted. lane.c watches a set of lanes, output.c writes to one, and input.c reads from one. They
 * make system calls directly, which spares each the C library's checks for cancellation. */
#ifndef PH_BACKEND_SOCKET_LANE_H
#define PH_BACKEND_SOCKET_LANE_H

#include "transport/backend/backend.h"

#include <sys/queue.h>

/* All but a message start with a transfer_frame. Replies come in the order of their requests, so
 * their place is unused. */
enum frame_kind {
    FRAME_MESSAGE, /* then `bytes`, a multiple of 8 */
    FRAME_WRITE,   /* then `bytes` */
    FRAME_READ,
    FRAME_WRITTEN, /* `bytes` counts the writes that have landed */
    FRAME_DATA,    /* then `bytes` */
};

struct frame {
    uint32_t bytes, kind;
};

/* It fills a cache line. The kernel's copy runs at half speed on AMD CPUs when it moves
 * page-aligned data to less than 32 bytes past the start of a page. */
struct transfer_frame {
    struct frame frame;
    struct ph_remote_key place;
    char padding[40];
};

/* A descriptor that a set of lanes watches. */
struct watched {
    int descriptor; /* -1 while there is none */
    void (*ready)(struct watched *, uint32_t epoll_events);
};

/* In ph_transfer.scratch. */
struct posted {
    STAILQ_ENTRY(posted) next;
};
STAILQ_HEAD(posted_list, posted);

struct lane {
    struct watched socket;
    struct lanes *set;
    int rank;
    int write_error; /* for the reading side to report, after what the peer had sent */
    uint64_t traffic, traffic_seen; /* bytes in both directions, apart from our short frames */

    STAILQ_HEAD(, unsent) unsent;
    size_t copied_bytes;
    struct posted_list writes, reads; /* awaiting their replies */
    unsigned transfers;

    char *inbox; /* only while part of a frame lies in it, from `start` to `end` */
    size_t start, end;
    struct transfer_frame landing; /* what is left of the write or data that is arriving */
    uint32_t writes_landed;
};

struct lanes {
    struct ph_backend backend;
    bool has_transfers;
    int poller;
    struct lane *latest, *hot; /* the sender of the last arrival; and of the last two */
    unsigned polls;
    size_t copied_bytes;
    char *spare_inbox;
};

/* ---- lane.c ---- */

bool lanes_open(struct lanes *, struct ph_error *);

/* Adds a descriptor or changes its events, as EPOLL_CTL_* says. On failure, sets errno. */
bool lanes_watch(struct lanes *, struct watched *, int operation, uint32_t epoll_events);

/* Stops watching, and closes. */
void lanes_hang_up(struct lanes *, struct watched *);

/* Both return whether anything came or went. A survey looks at every descriptor, and a poll only
 * now and then while one peer has the conversation to itself. */
bool lanes_survey(struct lanes *);
bool lanes_poll(struct lanes *);

/* Returns the descriptor to sleep on. */
int lanes_arm(struct lanes *);

/* Takes the descriptor if it succeeds; otherwise sets errno. */
bool lane_attach(struct lane *, struct lanes *, int rank, int descriptor);

/* Closes the socket, if there is one, and forgets what was under way. */
void lane_cut(struct lane *);

static inline bool lane_is_open(const struct lane *lane)
{
    return lane->socket.descriptor >= 0;
}

/* For ph_backend_ops.has_moved. */
static inline bool lane_has_moved(struct lane *lane)
{
    uint64_t seen = lane->traffic_seen;
    lane->traffic_seen = lane->traffic;
    return lane->traffic != seen;
}

static inline bool lane_is_backed_up(const struct lane *lane)
{
    return !STAILQ_EMPTY(&lane->unsent);
}

/* ---- output.c, for an open lane ---- */

enum ph_post lane_send(struct lane *, const struct iovec *parts, int count, size_t bytes);
enum ph_post lane_transfer(struct lane *, struct ph_transfer *);
void lane_answer_read(struct lane *, const struct transfer_frame *);
void lane_answer_writes(struct lane *, uint32_t count);
void lane_send_rest(struct lane *);
void lane_drop_unsent(struct lane *);

/* ---- input.c ---- */

/* Returns whether anything came. A lane that has ended or misbehaves is cut and reported. */
bool lane_receive(struct lane *);

#endif
