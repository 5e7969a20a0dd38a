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

static void trips(long iterations, size_t bytes)
{
    bool in_step = true;
    for (long turn = 0; turn < iterations; turn++) {
        *outbox = bench_word(0, turn);
        if (rank == 0)
            message_send(0, bytes);
        message_receive(0, bytes);
        in_step &= *inbox == *outbox;
        if (rank == 1)
            message_send(0, bytes);
    }
    bench_expect(in_step);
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

BENCH_CASES({"photon-trip", sizeof(long), .run = trips},
            {"photon-stream", sizeof(long), messages_prepare, messages_stream,
             .verify = messages_verify_stream},
            {"photon-stream-1m", MESSAGE_LIMIT, messages_prepare, messages_stream,
             .verify = messages_verify_stream})
