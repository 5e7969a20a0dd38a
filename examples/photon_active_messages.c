/* Active messages on completion ids: the id names a handler and carries its arguments, so no buffer
 * is needed. Every rank asks every rank to square a number, and adds up the replies.
 *
 *     cc -O2 photon_active_messages.c $(pkg-config --cflags --libs photon) -o messages
 *     oshrun -n 4 ./messages
 */
#include <photon.h>
#include <stdio.h>

enum handler { SQUARE, REPLY };

struct message {
    enum handler handler;
    int sender;
    long value;
};

static int rank, requests_served, replies;
static long total;

static void send_message(int to, enum handler handler, long value)
{
    struct message message = {handler, rank, value};
    photon_cid id = {.data = &message, .size = sizeof message}; /* copied by the call */
    photon_put_with_completion(to, 0, NULL, NULL, id, id, PHOTON_REQ_PWC_NO_LCE);
}

static void on_square(const struct message *message)
{
    send_message(message->sender, REPLY, message->value * message->value);
    requests_served++;
}

static void on_reply(const struct message *message)
{
    total += message->value;
    replies++;
}

/* Runs inside the probe, with no lock held, so a handler may send. */
static void dispatch(photon_cid id)
{
    static void (*const handlers[])(const struct message *) = {[SQUARE] = on_square,
                                                               [REPLY] = on_reply};
    const struct message *message = id.data;
    handlers[message->handler](message);
}

int main(void)
{
    struct photon_config_t config = {.cap.max_cid_size = sizeof(struct message)};
    if (photon_init(&config) != PHOTON_OK)
        return 1;
    rank = config.address;
    long ranks = config.nproc;
    for (int to = 0; to < ranks; to++)
        send_message(to, SQUARE, to + 1);
    while (replies < ranks || requests_served < ranks) {
        int found, source;
        photon_cid id;
        photon_probe_completion(PHOTON_ANY_SOURCE, &found, NULL, &id, &source, dispatch,
                                PHOTON_PROBE_LEDGER);
    }
    if (rank == 0)
        printf("the squares of 1 to %ld add up to %ld\n", ranks, total);
    photon_finalize();
    return total != ranks * (ranks + 1) * (2 * ranks + 1) / 6;
}
