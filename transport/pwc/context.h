/* Operations. A context gathers the small ones into a batch for each peer, and is the unit that
 * fence and quiet apply to. No operation blocks or fails: what cannot leave yet is queued. */
#ifndef PH_PWC_CONTEXT_H
#define PH_PWC_CONTEXT_H

#include "transport/base/lock.h"
#include "transport/memory/atomic.h"
#include "transport/pwc/engine.h"
#include "transport/queue/completion.h"

#include <sys/queue.h>

struct ph_stream;

struct ph_context {
    struct ph_stream **streams; /* by rank; made at first contact */
    bool shared;
    bool congested;
    atomic_bool has_open_batches;
    uint16_t channel; /* tells replies which context they are for */
    uint64_t fences;
    size_t buffer_bytes, buffer_count;
    /* Held throughout an operation on a shared context. On a private one it is held only to open
     * or send a batch, which other threads may do too. */
    struct ph_lock lock;
    SLIST_HEAD(, ph_stream) all, open, dirty, transferring;
};

enum { PH_MAX_CONTEXTS = 65535, PH_ALL_RANKS = -1 };

/* Any number of threads may use a shared context at once. NULL past the limit. */
struct ph_context *ph_context_create(bool shared);

/* Completes the context's operations first. */
void ph_context_destroy(struct ph_context *);

/* Brackets each group of the calls in the next section. Nothing waits in between. */
PH_INLINE void ph_enter(struct ph_context *context)
{
    if (context->shared)
        ph_lock(&context->lock);
}

/* Returns true if a peer is not keeping up; a caller that may block then calls ph_relieve. */
PH_INLINE bool ph_leave(struct ph_context *context)
{
    bool congested = context->congested;
    if (congested)
        context->congested = false;
    if (context->shared)
        ph_unlock(&context->lock);
    return congested;
}

/* ---- Between ph_enter and ph_leave. A completion may be NULL. ---- */

struct ph_address {
    int rank;
    uint64_t key;
    uint64_t address; /* an offset, in a window */
};

/* Returns true if the source is free again, and then never signals. Otherwise signals when it is.*/
bool ph_put(struct ph_context *, const struct ph_address *to, const void *source, size_t bytes,
            struct ph_completion *);

/* Signals when the data is in place. There is at least one byte. */
void ph_get(struct ph_context *, const struct ph_address *from, void *dest, size_t bytes,
            struct ph_completion *);

/* With `fetched`, stores the old value there and signals; without, never signals. */
void ph_atomic(struct ph_context *, const struct ph_address *, const struct ph_atomic *,
               void *fetched, struct ph_completion *);

/* Copies header and payload into one message, of at most ph_max_payload + PH_MAX_HEADER bytes.
 * Small puts, atomics and messages from one context to one peer are applied in order. */
enum { PH_MAX_HEADER = 256 };
void ph_send(struct ph_context *, int rank, enum ph_service, const void *header,
             size_t header_bytes, const void *payload, size_t payload_bytes);

/* Later small operations and messages to that peer wait for this context's large ones. */
void ph_order(struct ph_context *, int rank);

/* Everything posted so far is applied before anything posted later, peer by peer. */
void ph_fence(struct ph_context *);

/* Makes the counter done once everything posted so far to that peer, or all, has been applied. */
void ph_confirm(struct ph_context *, int rank, struct ph_counter *);

/* Sends the open batches now. Otherwise they leave when full, at a wait, or in a millisecond;
 * urgent.h has the ways to send sooner. */
void ph_flush(struct ph_context *);

/* ---- Outside ph_enter and ph_leave. ---- */

/* The largest payload of a message. Larger puts and gets always go straight from the buffer. */
size_t ph_max_payload(int rank);

/* ph_flush, at the cost of one load if there is nothing to send. */
static inline void ph_flush_if_open(struct ph_context *context)
{
    if (!atomic_load_explicit(&context->has_open_batches, memory_order_relaxed))
        return;
    ph_enter(context);
    ph_flush(context);
    ph_leave(context);
}

/* Whether too much is queued for that peer, or in all. */
bool ph_congested(int rank);

/* Waits until it is not. */
void ph_relieve(int rank);

void ph_counter_wait(const struct ph_counter *);

/* Confirms, flushes and waits. */
void ph_quiet(struct ph_context *, int rank);

/* The same for every peer but one. */
void ph_quiet_others(struct ph_context *, int spared_rank);

/* Sends the open batches of every context that no other thread is busy with. Returns whether any
 * held something, or had to be skipped. */
bool ph_flush_open_contexts(void);
extern atomic_int ph_open_contexts;
static inline bool ph_flush_all(void)
{
    return atomic_load_explicit(&ph_open_contexts, memory_order_relaxed) &&
           ph_flush_open_contexts();
}

/* For the one API that holds work back by itself: ph_flush_all calls that function too, from any
 * thread. After publishing such work, ph_flush_soon makes sure of a call within a millisecond. */
void ph_flush_also(bool (*)(void));
void ph_flush_soon(void);

#endif
