/* Messages between two ranks. This uses only the API of LCI 1.7.3, so it builds against any LCI. */
#include "bench/harness/harness.h"

#include <lci.h>
#include <string.h>

enum { KIB = 1024, MIB = 1024 * KIB, TAG = 7, REPLY_TAG, RECEIVE_WINDOW = 512, LONG_WINDOW = 8 };

static int peer;
static LCI_comp_t sent;
static LCI_lbuffer_t source, dest;

#define POST(call)                  \
    while ((call) == LCI_ERR_RETRY) \
    LCI_progress(LCI_UR_DEVICE)

static LCI_request_t next_event(LCI_comp_t queue)
{
    LCI_request_t request;
    POST(LCI_queue_pop(queue, &request));
    return request;
}

/* Written whole, since passing on a message whose first word alone is fresh stalls the CPU. */
static LCI_short_t short_of(long word)
{
    long __attribute__((vector_size(LCI_SHORT_SIZE))) words = {word, word, word, word};
    LCI_short_t message;
    memcpy(&message, &words, sizeof words);
    return message;
}

static long next_word(void)
{
    LCI_request_t request = next_event(LCI_UR_CQ);
    long word;
    memcpy(&word, &request.data.immediate, sizeof word);
    return word;
}

/* A way to move one message. Its last word is the turn, which is checked at once. */
struct method {
    void (*expect)(size_t bytes);
    void (*send)(long turn, size_t bytes);
    long (*await)(size_t bytes);
};

static long *last_word(void *buffer, size_t bytes)
{
    return (long *)buffer + bytes / sizeof(long) - 1;
}

static void expect_nothing(size_t)
{
}

static void put_short(long turn, size_t)
{
    POST(LCI_puts(LCI_UR_ENDPOINT, short_of(turn), peer, TAG, LCI_DEFAULT_COMP_REMOTE));
}

static long await_short(size_t)
{
    return next_word();
}

static void expect_short(size_t)
{
    LCI_recvs(LCI_UR_ENDPOINT, peer, TAG, LCI_UR_CQ, nullptr);
}

static void send_short(long turn, size_t)
{
    POST(LCI_sends(LCI_UR_ENDPOINT, short_of(turn), peer, TAG));
}

static void expect_medium(size_t bytes)
{
    LCI_recvm(LCI_UR_ENDPOINT, (LCI_mbuffer_t){dest.address, bytes}, peer, TAG, LCI_UR_CQ, nullptr);
}

static void send_medium(long turn, size_t bytes)
{
    *last_word(source.address, bytes) = turn;
    POST(LCI_sendm(LCI_UR_ENDPOINT, (LCI_mbuffer_t){source.address, bytes}, peer, TAG));
}

static long await_buffer(size_t bytes)
{
    next_event(LCI_UR_CQ);
    return *last_word(dest.address, bytes);
}

static void put_medium(long turn, size_t bytes)
{
    *last_word(source.address, bytes) = turn;
    POST(LCI_putma(LCI_UR_ENDPOINT, (LCI_mbuffer_t){source.address, bytes}, peer, TAG,
                   LCI_DEFAULT_COMP_REMOTE));
}

static long await_packet(size_t bytes)
{
    LCI_mbuffer_t packet = next_event(LCI_UR_CQ).data.mbuffer;
    long turn = *last_word(packet.address, bytes);
    LCI_mbuffer_free(packet);
    return turn;
}

static LCI_lbuffer_t part_of(LCI_lbuffer_t buffer, size_t bytes)
{
    buffer.length = bytes;
    return buffer;
}

static void expect_long(size_t bytes)
{
    LCI_recvl(LCI_UR_ENDPOINT, part_of(dest, bytes), peer, TAG, LCI_UR_CQ, nullptr);
}

static void start_long(size_t bytes)
{
    POST(LCI_sendl(LCI_UR_ENDPOINT, part_of(source, bytes), peer, TAG, sent, nullptr));
}

static void send_long(long turn, size_t bytes)
{
    *last_word(source.address, bytes) = turn;
    start_long(bytes);
    next_event(sent);
}

static inline void ping_pong(long iterations, size_t bytes, struct method method)
{
    long difference = 0;
    for (long turn = 1; turn <= iterations; turn++) {
        method.expect(bytes);
        if (LCI_RANK == 0)
            method.send(turn, bytes);
        difference |= method.await(bytes) ^ turn;
        if (LCI_RANK == 1)
            method.send(turn, bytes);
    }
    bench_expect(difference == 0);
}

/* Ends a stream, whose sender has to make progress until everything has arrived. */
static void reply(void)
{
    if (LCI_RANK == 0)
        next_word();
    else
        put_short(0, 0);
}

/* LCI promises no order, so only the sum of the turns is checked. */
static inline void stream(long iterations, size_t bytes, struct method method)
{
    long sum = 0;
    for (long turn = 1; LCI_RANK == 0 && turn <= iterations; turn++)
        method.send(turn, bytes);
    for (long turn = 1, expected = 0; LCI_RANK == 1 && turn <= iterations; turn++) {
        for (; expected < iterations && expected < turn + RECEIVE_WINDOW; expected++)
            method.expect(bytes);
        sum += method.await(bytes) - turn;
    }
    bench_expect(sum == 0);
    reply();
}

#define CASE(name, pattern, ...)                                  \
    static void name(long iterations, size_t bytes)               \
    {                                                             \
        pattern(iterations, bytes, (struct method){__VA_ARGS__}); \
    }
CASE(puts_trip, ping_pong, expect_nothing, put_short, await_short)
CASE(sends_trip, ping_pong, expect_short, send_short, await_short)
CASE(medium_trip, ping_pong, expect_medium, send_medium, await_buffer)
CASE(long_trip, ping_pong, expect_long, send_long, await_buffer)
CASE(puts_stream, stream, expect_nothing, put_short, await_short)
CASE(sends_stream, stream, expect_short, send_short, await_short)
CASE(medium_stream, stream, expect_nothing, put_medium, await_packet)

static void long_stream(long iterations, size_t bytes)
{
    for (long i = 0; i < iterations + LONG_WINDOW; i++) {
        if (i >= LONG_WINDOW)
            next_event(LCI_RANK == 0 ? sent : LCI_UR_CQ);
        if (i < iterations && LCI_RANK == 0)
            start_long(bytes);
        else if (i < iterations)
            expect_long(bytes);
    }
    reply();
}

static void prepare(size_t bytes)
{
    bench_fill(source.address, bytes, LCI_RANK);
}

static void verify(long, size_t bytes)
{
    if (LCI_RANK == 1)
        bench_expect_filled(dest.address, bytes - sizeof(long), peer);
}

BENCH_CASES({"lci-puts-trip", .run = puts_trip}, {"lci-sends-trip", .run = sends_trip},
            {"lci-puts-stream", .run = puts_stream}, {"lci-sends-stream", .run = sends_stream},
            {"lci-trip-4k", 4 * KIB, prepare, medium_trip, .verify = verify},
            {"lci-stream-4k", 4 * KIB, prepare, .run = medium_stream},
            {"lci-trip-1m", MIB, prepare, long_trip, .verify = verify},
            {"lci-stream-1m", MIB, prepare, long_stream, .verify = verify})

BENCH_CASES({"lci-medium", 8, prepare, medium_trip, .verify = verify},
            {"lci-mediums", 8, prepare, .run = medium_stream},
            {"lci-long", 8, prepare, long_trip, .verify = verify},
            {"lci-longs", 8, prepare, long_stream, .verify = verify})

static double largest(double mine)
{
    LCI_short_t message = {};
    memcpy(&message, &mine, sizeof mine);
    LCI_recvs(LCI_UR_ENDPOINT, peer, REPLY_TAG, sent, nullptr);
    POST(LCI_sends(LCI_UR_ENDPOINT, message, peer, REPLY_TAG));
    message = next_event(sent).data.immediate;
    double theirs;
    memcpy(&theirs, &message, sizeof theirs);
    /* A rank may now sleep, and the original library may not have sent anything yet. */
    LCI_barrier();
    return theirs > mine ? theirs : mine;
}

static void barrier(void)
{
    largest(0);
}

int main(int argc, char **argv)
{
    LCI_initialize();
    if (LCI_NUM_PROCESSES != 2) {
        fprintf(stderr, "%s: run this on 2 ranks\n", *argv);
        return EXIT_FAILURE;
    }
    peer = 1 - LCI_RANK;
    LCI_queue_create(LCI_UR_DEVICE, &sent);
    LCI_lbuffer_memalign(LCI_UR_DEVICE, MIB, 4096, &source);
    LCI_lbuffer_memalign(LCI_UR_DEVICE, MIB, 4096, &dest);
    int status = bench_main(&(struct bench_job){LCI_RANK, 2, barrier, largest}, argc, argv);
    LCI_lbuffer_free(source);
    LCI_lbuffer_free(dest);
    LCI_queue_free(&sent);
    LCI_finalize();
    return status;
}
