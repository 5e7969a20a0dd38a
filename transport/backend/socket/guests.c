/* Large copies travel as messages too, so every byte that a guest sends passes the engine's checks.
 */
#include "transport/backend/socket/guests.h"

#include "transport/backend/socket/lane.h"
#include "transport/boot/boot.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

enum {
    /* It stays in cache between the kernel's copy and ours. */
    MAX_MESSAGE = 256 * 1024 + PH_HEADER_ROOM,
    /* Between two polls. A caller that posts a large put leaves the rest of it to the helper. */
    SEND_BUDGET = 256 * 1024,
    CALLS_PER_LOOK = 64,
};

static struct lanes lanes;
static struct lane *guests;
static int guest_count;
static size_t spent;
static atomic_bool worth_a_look;

static struct lane *lane_of(int rank)
{
    return &guests[rank - ph_job.size];
}

bool ph_sockets_attach(int rank, int descriptor, struct ph_error *error)
{
    return lane_attach(lane_of(rank), &lanes, rank, descriptor) ||
           ph_fail(error, "cannot watch a socket: %s", strerror(errno));
}

void ph_sockets_cut(int rank)
{
    lane_cut(lane_of(rank));
}

static uint64_t guests_connect(struct ph_backend *, int rank, const struct ph_endpoint_address *)
{
    return rank;
}

static enum ph_post guests_send(struct ph_backend *, uint64_t rank, const struct iovec *parts,
                                int count, size_t bytes)
{
    struct lane *lane = lane_of((int)rank);
    if (!lane_is_open(lane))
        return PH_DONE;
    if (lane_is_backed_up(lane) || (spent >= SEND_BUDGET && bytes > PH_HEADER_ROOM))
        return PH_RETRY;
    spent += bytes;
    atomic_store_explicit(&worth_a_look, true, memory_order_relaxed);
    return lane_send(lane, parts, count, bytes);
}

static enum ph_post guests_transfer(struct ph_backend *, uint64_t, struct ph_transfer *)
{
    return PH_DECLINED;
}

static bool guests_poll(struct ph_backend *)
{
    spent = 0;
    bool found = lanes_survey(&lanes);
    atomic_store_explicit(&worth_a_look, found, memory_order_relaxed);
    return found;
}

static int guests_arm(struct ph_backend *)
{
    return spent >= SEND_BUDGET ? PH_BACKEND_BUSY : lanes_arm(&lanes);
}

static void guests_disarm(struct ph_backend *)
{
    atomic_store_explicit(&worth_a_look, true, memory_order_relaxed);
}

/* Looking is a system call, which a wait for a neighbour's store should seldom pay for. */
static bool guests_have_mail(struct ph_backend *)
{
    [[gnu::tls_model("initial-exec")]] static thread_local unsigned calls;
    return atomic_load_explicit(&worth_a_look, memory_order_relaxed) ||
           ++calls % CALLS_PER_LOOK == 0;
}

static bool guests_have_moved(struct ph_backend *, uint64_t rank)
{
    return lane_has_moved(lane_of((int)rank));
}

static void guests_close(struct ph_backend *self)
{
    guests_poll(self);
    for (int i = 0; i < guest_count; i++)
        lane_cut(&guests[i]);
}

struct ph_backend *ph_sockets_open(int count, struct ph_error *error)
{
    static const struct ph_backend_ops ops = {
        .connect = guests_connect,
        .send = guests_send,
        .transfer = guests_transfer,
        .poll = guests_poll,
        .arm = guests_arm,
        .disarm = guests_disarm,
        .has_mail = guests_have_mail,
        .has_moved = guests_have_moved,
        .close = guests_close,
    };
    if (!lanes_open(&lanes, error))
        return nullptr;
    guest_count = count;
    guests = ph_alloc_zeroed(count, sizeof *guests);
    for (int i = 0; i < count; i++)
        guests[i].socket.descriptor = -1;
    lanes.backend = (struct ph_backend){.ops = &ops,
                                        .description = "a socket",
                                        .max_message = MAX_MESSAGE,
                                        .max_transfer = SIZE_MAX,
                                        .local = true,
                                        .sends_follow_writes = true};
    return &lanes.backend;
}
