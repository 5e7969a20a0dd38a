/* A ring of messages in shared memory, with many writers and one reader. Empty when zeroed.
 * A message starts on a cache line, behind the word that announces it, so a small one crosses
 * between cores as one line; and an empty ring costs one load however many writers there are. */
#ifndef PH_BACKEND_SHM_RING_H
#define PH_BACKEND_SHM_RING_H

#include "transport/backend/backend.h"
#include "transport/base/arithmetic.h"

enum {
    PH_RING_BYTES = 512 * 1024,
    PH_RING_MAX_MESSAGE = 32 * 1024 + PH_HEADER_ROOM,
};

struct ph_ring {
    /* Positions count bytes and never wrap. The tail's low bit says that the reader sleeps. */
    alignas(PH_LINE_PAIR) _Atomic uint64_t tail;
    alignas(PH_LINE_PAIR) _Atomic uint64_t freed; /* the head, as far as writers need to know */
    alignas(PH_LINE_PAIR) _Atomic uint64_t head;
    /* A message that starts near the end runs on into the slack, and so stays contiguous. */
    alignas(PH_LINE_PAIR) char bytes[PH_RING_BYTES + PH_RING_MAX_MESSAGE + PH_CACHE_LINE];
};

struct ph_ring_writer {
    struct ph_ring *ring;
    uint64_t freed; /* as last seen, to spare the reader's cache line */
    unsigned id;
};

enum ph_ring_result { PH_RING_FULL, PH_RING_WRITTEN, PH_RING_WRITTEN_WAKE_READER };
enum ph_ring_result ph_ring_write(struct ph_ring_writer *, const struct iovec *parts, int count,
                                  size_t bytes);

struct ph_ring_message {
    const void *data;
    size_t bytes;
    unsigned writer;
};

/* Shows the oldest message. Any thread may ask whether there is one. */
bool ph_ring_peek(struct ph_ring *, struct ph_ring_message *);
void ph_ring_pop(struct ph_ring *, const struct ph_ring_message *);

/* Asks the next writer for a wake-up. Fails unless the ring is empty. */
bool ph_ring_sleep(struct ph_ring *);
void ph_ring_wake(struct ph_ring *);

#endif
