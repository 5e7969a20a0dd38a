/* Completion ids on their way to a probe. */
#ifndef PH_PHOTON_EVENTS_H
#define PH_PHOTON_EVENTS_H

#include "transport/api/photon/state.h"
#include "transport/queue/queue.h"

#include <stdlib.h>

enum { EVENT_INLINE_BYTES = 16 };

/* Bit fields, so that it is written in whole words. */
struct event {
    int64_t rank : 32; /* the peer */
    uint64_t class : 8, command : 8;
    uint64_t local : 8;
    uint64_t silent : 8;    /* only for the class's handler */
    uint64_t id_bytes : 32; /* 0 for a local id that is a number */
    uint64_t payload_bytes : 32;
    /* The id, then a payload at the next multiple of 8. */
    union {
        uint64_t number;
        char bytes[EVENT_INLINE_BYTES];
        char *allocated;
    };
};

static inline bool event_is_inline(const struct event *event)
{
    return event->id_bytes <= EVENT_INLINE_BYTES && !event->payload_bytes;
}

static inline char *event_data(struct event *event)
{
    return event_is_inline(event) ? event->bytes : event->allocated;
}

static inline void event_free(struct event *event)
{
    if (ph_unlikely(!event_is_inline(event)))
        free(event->allocated);
}

static inline void event_fill(struct event *event, const void *data, size_t bytes)
{
    if (!event_is_inline(event))
        event->allocated = ph_alloc(bytes);
    memcpy(event_data(event), data, bytes);
}

/* Ids go by pointer here: passing one by value reloads its size as 8 bytes, which stalls. */
static inline void event_set_id(struct event *event, const photon_cid *id)
{
    event->number = id->u64;
    event->id_bytes = id->size;
    if (id->size)
        event_fill(event, id->data, id->size);
}

[[gnu::cold]] int events_refuse_id(const char *call, const char *side, uint32_t size);

static inline int events_check_id(const char *call, const char *side, const photon_cid *id)
{
    bool valid = !id->size || (id->size <= api.id_limit && id->data);
    return ph_likely(valid) ? PHOTON_OK : events_refuse_id(call, side, id->size);
}

/* A probe for one peer sets the others' events aside as it goes, so that adding an event never has
 * to sort it. */
struct events {
    alignas(PH_LINE_PAIR) struct ph_queue arrivals; /* its lock covers the rest */
    atomic_size_t set_aside;
    struct siding **sidings; /* by rank */
    TAILQ_HEAD(, siding) occupied;
};

extern struct events local_events, remote_events;
extern struct ph_queue handler_events;

typedef void class_handler(int proc, pwc_command, photon_cid, void *data, int size);
extern class_handler *_Atomic class_handlers[PWC_CTYPE_MAX];

/* Drops every event and handler. */
void events_clear(void);

/* With the lock of the local events held. */
static inline void events_count_unprobed(int rank, int change)
{
    int count = atomic_load_explicit(&api.unprobed[rank], memory_order_relaxed);
    atomic_store_explicit(&api.unprobed[rank], count + change, memory_order_relaxed);
}

/* A local event is filled in where it will lie, between these two: copying one that has just been
 * written costs more than the rest of a small put. `counted` says that it has been counting as a
 * request while its transfer was under way. */
static inline struct event *events_begin_local(bool silent)
{
    struct ph_queue *queue = silent ? &handler_events : &local_events.arrivals;
    ph_lock(&queue->lock);
    return ph_fifo_append(&queue->fifo, sizeof(struct event));
}

static inline void events_end_local(bool silent, int rank, bool counted)
{
    if (!silent)
        events_count_unprobed(rank, 1);
    if (silent != counted)
        api_count_requests(rank, silent ? 1 : -1);
    ph_unlock(silent ? &handler_events.lock : &local_events.arrivals.lock);
}

/* Unreleased requests towards that rank, or all. */
int events_remaining(int rank);

/* With the lock held. */
bool events_take_sorted(struct events *, int rank, struct event *);

/* The oldest event of that rank, or of any. */
PH_INLINE bool events_take(struct events *events, int rank, struct event *event)
{
    if (!ph_queue_length(&events->arrivals) &&
        !atomic_load_explicit(&events->set_aside, memory_order_relaxed))
        return false;
    ph_lock(&events->arrivals.lock);
    bool found =
        rank == PHOTON_ANY_SOURCE && !atomic_load_explicit(&events->set_aside, memory_order_relaxed)
            ? ph_fifo_pop(&events->arrivals.fifo, event, sizeof *event)
            : events_take_sorted(events, rank, event);
    if (found && events == &local_events)
        events_count_unprobed(event->rank, -1);
    ph_unlock(&events->arrivals.lock);
    return found;
}

#endif
