/* Two lanes joined by a socket whose buffers are so small that frames break everywhere. */
#include "transport/backend/socket/lane.h"
#include "tests/unit/random.h"

#include <criterion/criterion.h>
#include <string.h>
#include <sys/socket.h>

enum { MAX_MESSAGE = 1 << 16, REGION = 1 << 18, OPERATIONS = 1500, GOOD_KEY = 7 };

static struct lanes lanes;
static struct lane ends[2];
static char region[REGION], model[REGION];
static uint64_t digests[OPERATIONS];
static size_t messages_received, transfers_finished, sources_freed;
static const char *failure;

static void received(struct ph_backend_events *, int rank, const void *data, size_t bytes)
{
    cr_assert(rank == 1 && (uintptr_t)data % 8 == 0);
    /* What was written before a message has landed when it arrives, and nothing later has. */
    uint64_t probe = *(const uint64_t *)data % REGION;
    cr_assert_eq(ph_mix_bytes(region[probe], data, bytes), digests[messages_received++]);
}

static void transferred(struct ph_backend_events *, struct ph_transfer *transfer)
{
    if (!transfer->write)
        cr_assert_arr_eq(transfer->local, model + transfer->remote.address, transfer->bytes);
    free(transfer->local);
    free(transfer);
    transfers_finished++;
}

static void source_free(struct ph_backend_events *, struct ph_transfer *transfer)
{
    memset(transfer->local, 0, transfer->bytes);
    sources_freed++;
}

static char *resolve(struct ph_backend_events *, int, bool, struct ph_remote_key place,
                     size_t bytes)
{
    cr_assert(ph_within(place.address, bytes, REGION));
    return place.key == GOOD_KEY ? region + place.address : nullptr;
}

static void failed(struct ph_backend_events *, int, const char *cause)
{
    failure = failure ? failure : cause;
}

static void join_ends(void)
{
    static struct ph_backend_events events = {received, transferred, source_free, resolve, failed};
    lanes = (struct lanes){.backend = {.events = &events, .max_message = MAX_MESSAGE},
                           .has_transfers = true};
    int pair[2];
    cr_assert(lanes_open(&lanes, &(struct ph_error){}) &&
              socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    for (int i = 0; i < 2; i++) {
        setsockopt(pair[i], SOL_SOCKET, SO_SNDBUF, &(int){3001}, sizeof(int));
        cr_assert(lane_attach(&ends[i], &lanes, i, pair[i]));
    }
}

static void *random_bytes(size_t bytes)
{
    uint64_t *words = ph_alloc(ph_round_up(bytes, 8));
    for (size_t i = 0; i < ph_round_up(bytes, 8) / 8; i++)
        words[i] = random_word();
    return words;
}

static void send_message(size_t number)
{
    size_t bytes = ph_round_up(random_size(16), 8);
    uint64_t *data = random_bytes(bytes);
    digests[number] = ph_mix_bytes(model[*data % REGION], data, bytes);
    while (lane_send(&ends[0], &(struct iovec){data, bytes}, 1, bytes) == PH_RETRY)
        lanes_poll(&lanes);
    free(data);
}

static void start_transfer(bool write, uint64_t key)
{
    size_t bytes = random_size(17);
    struct ph_transfer *transfer = ph_alloc(sizeof *transfer);
    *transfer = (struct ph_transfer){.write = write,
                                     .local = random_bytes(bytes),
                                     .bytes = bytes,
                                     .remote = {key, random_below(REGION - bytes)}};
    if (write && key == GOOD_KEY)
        memcpy(model + transfer->remote.address, transfer->local, bytes);
    while (lane_transfer(&ends[0], transfer) == PH_RETRY)
        lanes_poll(&lanes);
}

Test(lane, keeps_everything_whole_and_in_order, .init = join_ends, .timeout = 300)
{
    size_t messages = 0;
    size_t writes = 0;
    size_t reads = 0;
    for (int i = 0; i < OPERATIONS; i++) {
        size_t choice = random_below(16);
        if (choice < 8) {
            send_message(messages++);
        } else if (choice < 15) {
            start_transfer(true, choice == 14 ? GOOD_KEY + 1 : GOOD_KEY);
            writes++;
        } else { /* As the engine does, it lets a read end before the memory changes again. */
            start_transfer(false, GOOD_KEY);
            for (reads++; transfers_finished < writes + reads && !failure;)
                lanes_poll(&lanes);
        }
    }
    while (lanes_survey(&lanes))
        continue;
    cr_assert_null(failure, "%s", failure);
    cr_assert_eq(messages_received, messages);
    cr_assert_eq(transfers_finished, writes + reads);
    cr_assert_eq(sources_freed, writes);
    cr_assert_arr_eq(region, model, REGION);
    cr_assert_eq(lanes.copied_bytes, 0);
}

Test(lane, cuts_a_peer_that_breaks_the_framing)
{
    const struct frame bad[] = {
        {0, FRAME_MESSAGE}, {12, FRAME_MESSAGE}, {MAX_MESSAGE + 8, FRAME_MESSAGE},
        {1, FRAME_WRITTEN}, {8, FRAME_DATA},     {8, FRAME_DATA + 1},
        {8, FRAME_WRITE}, /* from a guest */
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        join_ends();
        lanes.has_transfers = bad[i].kind != FRAME_WRITE;
        failure = nullptr;
        struct transfer_frame whole = {.frame = bad[i]};
        cr_assert_eq(send(ends[0].socket.descriptor, &whole, sizeof whole, 0), sizeof whole);
        lane_receive(&ends[1]);
        cr_assert(failure && !lane_is_open(&ends[1]), "frame %zu was taken", i);
        free(lanes.spare_inbox);
    }
}
