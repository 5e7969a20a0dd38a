/* What the cases need from Photon or from MPI: messages between ranks 0 and 1. */
#ifndef BENCH_PHOTON_MESSAGES_H
#define BENCH_PHOTON_MESSAGES_H

#include "bench/harness/harness.h"

enum { MESSAGE_LIMIT = 1024 * 1024 };

/* The API's file sets these. The buffers hold MESSAGE_LIMIT bytes. */
extern int rank;
extern long *outbox, *inbox;

/* From that word of the outbox to the same word of the peer's inbox. The source is free again, or
 * the data there, on return. */
void message_send(size_t word, size_t bytes);
void message_receive(size_t word, size_t bytes);

/* On longs: from the outboxes to the inboxes, and from rank 0's inbox to the other. */
void collective_sum(size_t bytes);
void collective_broadcast(size_t bytes);
void collective_barrier(void);

/* Steps of a case. */
typedef void message_function(size_t word, size_t bytes);
void messages_bounce(long iterations, size_t bytes, message_function *send,
                     message_function *receive);
void messages_trips(long iterations, size_t bytes);
void messages_prepare(size_t bytes);
void messages_stream(long iterations, size_t bytes);
void messages_verify_stream(long iterations, size_t bytes);

#endif
