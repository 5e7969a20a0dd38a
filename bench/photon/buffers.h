/* What the two files of Photon's own cases share. */
#ifndef BENCH_PHOTON_BUFFERS_H
#define BENCH_PHOTON_BUFFERS_H

#include <photon.h>

extern struct photon_buffer_t own_outbox, peers_inbox;

/* Probes until an event of that kind comes. */
void await_id(int kind, uint64_t expected);

#endif
