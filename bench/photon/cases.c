/* The cases that Photon and MPI both run. */
#include "bench/photon/messages.h"

/* Small messages of a stream go to successive words, and the sender stays this far ahead at most.
 */
enum { WINDOW = 4096 };

int rank;
long *outbox, *inbox;

void messages_prepare(size_t bytes)
{
    bench_fill(outbox, bytes > sizeof(long) ? bytes : WINDOW * sizeof(long), rank);
}

/* A message's last word is its turn. */
inline void messages_bounce(long iterations, size_t bytes, message_function *send,
                            message_function *receive)
{
    size_t last = bytes / sizeof(long) - 1;
    bool in_step = true;
    for (long turn = 0; turn < iterations; turn++) {
        outbox[last] = bench_word(0, turn);
        if (rank == 0)
            send(0, bytes);
        receive(0, bytes);
        in_step &= inbox[last] == outbox[last];
        if (rank == 1)
            send(0, bytes);
    }
    bench_expect(in_step);
}

void messages_trips(long iterations, size_t bytes)
{
    messages_bounce(iterations, bytes, message_send, message_receive);
}

/* These write every line of the source and read every line of the result. */
enum { LINE_WORDS = 8 };

static void sums(long iterations, size_t bytes)
{
    long difference = 0;
    for (long turn = 0; turn < iterations; turn++) {
        for (size_t i = 0; i < bytes / sizeof(long); i += LINE_WORDS)
            outbox[i] = turn + rank;
        collective_sum(bytes);
        for (size_t i = 0; i < bytes / sizeof(long); i += LINE_WORDS)
            difference |= inbox[i] ^ (2 * turn + 1);
    }
    bench_expect(difference == 0);
}

static void broadcasts(long iterations, size_t bytes)
{
    long difference = 0;
    for (long turn = 0; turn < iterations; turn++) {
        for (size_t i = 0; rank == 0 && i < bytes / sizeof(long); i += LINE_WORDS)
            inbox[i] = turn;
        collective_broadcast(bytes);
        for (size_t i = 0; i < bytes / sizeof(long); i += LINE_WORDS)
            difference |= inbox[i] ^ turn;
        collective_barrier();
    }
    bench_expect(difference == 0);
}

void messages_stream(long iterations, size_t bytes)
{
    void (*along)(size_t, size_t) = rank == 0 ? message_send : message_receive;
    void (*back)(size_t, size_t) = rank == 0 ? message_receive : message_send;
    for (long i = 0; i < iterations; i++) {
        along(bytes > sizeof(long) ? 0 : i % WINDOW, bytes);
        if (i % WINDOW == WINDOW - 1)
            back(0, sizeof(long));
    }
}

void messages_verify_stream(long iterations, size_t bytes)
{
    if (bytes == sizeof(long))
        bytes *= iterations < WINDOW ? iterations : WINDOW;
    if (rank == 1)
        bench_expect_filled(inbox, bytes, 0);
}

BENCH_CASES({"photon-trip", sizeof(long), .run = messages_trips},
            {"photon-trips", 8, messages_prepare, .run = messages_trips},
            {"photon-streams", 8, messages_prepare, messages_stream,
             .verify = messages_verify_stream},
            {"photon-sum", 8, messages_prepare, .run = sums},
            {"photon-broadcast", 8, messages_prepare, .run = broadcasts},
            {"photon-stream", sizeof(long), messages_prepare, messages_stream,
             .verify = messages_verify_stream},
            {"photon-stream-1m", MESSAGE_LIMIT, messages_prepare, messages_stream,
             .verify = messages_verify_stream})
