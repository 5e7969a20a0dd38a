#include "transport/api/photon/events.h"

#include "transport/api/photon/wire.h"

#include <inttypes.h>

struct siding {
    struct ph_fifo fifo;
    TAILQ_ENTRY(siding) in_occupied;
};

struct events local_events = {.occupied = TAILQ_HEAD_INITIALIZER(local_events.occupied)};
struct events remote_events = {.occupied = TAILQ_HEAD_INITIALIZER(remote_events.occupied)};
struct ph_queue handler_events;
class_handler *_Atomic class_handlers[PWC_CTYPE_MAX];

int events_refuse_id(const char *call, const char *side, uint32_t size)
{
    if (size <= api.id_limit)
        return REFUSE(call, "the %s id has a size but NULL data; set its size to 0 for a number",
                      side);
    return REFUSE(call,
                  "the %s id has %" PRIu32 " bytes, and the limit is %" PRIu32
                  "; raise cap.max_cid_size",
                  side, size, api.id_limit);
}

void events_receive(int rank, const struct wire_header *header, size_t bytes)
{
    size_t contents = bytes - sizeof *header;
    struct ph_queue *queue =
        header->class == PWC_CTYPE_USER ? &remote_events.arrivals : &handler_events;
    ph_lock(&queue->lock);
    struct event *event = ph_fifo_append(&queue->fifo, sizeof *event);
    *event = (struct event){.rank = rank,
                            .class = header->class,
                            .command = header->command,
                            .id_bytes = header->id_bytes};
    if (contents == sizeof event->number && header->id_bytes == contents) {
        memcpy(&event->number, header + 1, sizeof event->number);
    } else {
        if (contents > header->id_bytes)
            event->payload_bytes = contents - ph_round_up(header->id_bytes, 8);
        event_fill(event, header + 1, contents);
    }
    ph_unlock(&queue->lock);
}

static void count_set_aside(struct events *events, int change)
{
    size_t count = atomic_load_explicit(&events->set_aside, memory_order_relaxed);
    atomic_store_explicit(&events->set_aside, count + change, memory_order_relaxed);
}

static void set_aside(struct events *events, const struct event *event)
{
    if (!events->sidings)
        events->sidings = ph_alloc_zeroed(ph_job.size, sizeof *events->sidings);
    struct siding *siding = events->sidings[event->rank];
    if (!siding) {
        siding = events->sidings[event->rank] = ph_alloc_zeroed(1, sizeof *siding);
        TAILQ_INSERT_TAIL(&events->occupied, siding, in_occupied);
    }
    ph_fifo_push(&siding->fifo, event, sizeof *event);
    count_set_aside(events, 1);
}

bool events_take_sorted(struct events *events, int rank, struct event *event)
{
    struct siding *siding = TAILQ_FIRST(&events->occupied);
    if (siding && rank != PHOTON_ANY_SOURCE)
        siding = events->sidings[rank];
    if (siding && ph_fifo_pop(&siding->fifo, event, sizeof *event)) {
        count_set_aside(events, -1);
        if (!ph_fifo_length(&siding->fifo)) {
            TAILQ_REMOVE(&events->occupied, siding, in_occupied);
            events->sidings[event->rank] = nullptr;
            ph_fifo_clear(&siding->fifo);
            free(siding);
        }
        return true;
    }
    while (ph_fifo_pop(&events->arrivals.fifo, event, sizeof *event)) {
        if (rank == PHOTON_ANY_SOURCE || event->rank == rank)
            return true;
        set_aside(events, event);
    }
    return false;
}

int events_remaining(int rank)
{
    int count = rank == PHOTON_ANY_SOURCE ? api.all_unreleased : api_unreleased(rank);
    if (rank == PHOTON_ANY_SOURCE)
        count += (int)(ph_queue_length(&local_events.arrivals) + local_events.set_aside);
    return count > 0 ? count : 0; /* A transfer may end just before it is counted. */
}

static void discard(struct event *event)
{
    if (event->silent)
        api_count_requests(event->rank, -1);
    event_free(event);
}

void events_clear(void)
{
    struct event event;
    while (events_take(&local_events, PHOTON_ANY_SOURCE, &event) ||
           events_take(&remote_events, PHOTON_ANY_SOURCE, &event) ||
           ph_queue_pop(&handler_events, &event, sizeof event))
        discard(&event);
    for (int class = 0; class < PWC_CTYPE_MAX; class++)
        class_handlers[class] = nullptr;
}

int photon_pwc_register_ctype_handler(pwc_cid_type type, void *handler)
{
    PH_PROFILED(__func__);
    int status = api_check(__func__);
    if (status)
        return status;
    if ((unsigned)type >= PWC_CTYPE_MAX)
        return REFUSE(__func__, "%d is no class; pass one of the PWC_CTYPE_ constants", type);
    class_handlers[type] = (class_handler *)handler;
    return PHOTON_OK;
}
