#include "transport/queue/synchronizer.h"

#include "transport/base/error.h"

#include <stdlib.h>
#include <string.h>

void ph_synchronizer_init(struct ph_synchronizer *sync, size_t threshold, size_t event_bytes)
{
    *sync = (struct ph_synchronizer){.threshold = threshold,
                                     .event_bytes = event_bytes,
                                     .capacity = sizeof sync->own_room / event_bytes,
                                     .events = sync->own_room};
}

void ph_synchronizer_destroy(struct ph_synchronizer *sync)
{
    if (sync->events != sync->own_room)
        free(sync->events);
}

static char *event_at(const struct ph_synchronizer *sync, size_t index)
{
    return sync->events + (sync->first + index) * sync->event_bytes;
}

static void make_room(struct ph_synchronizer *sync, size_t count)
{
    sync->capacity = 2 * (count + 1);
    char *events = ph_alloc(sync->capacity * sync->event_bytes);
    memcpy(events, event_at(sync, 0), count * sync->event_bytes);
    ph_synchronizer_destroy(sync);
    sync->events = events;
    sync->first = 0;
}

void ph_synchronizer_signal(struct ph_synchronizer *sync, const void *event)
{
    ph_lock(&sync->lock);
    size_t count = atomic_load_explicit(&sync->count, memory_order_relaxed);
    if (sync->first + count == sync->capacity)
        make_room(sync, count);
    memcpy(event_at(sync, count), event, sync->event_bytes);
    atomic_store_explicit(&sync->count, count + 1, memory_order_relaxed);
    ph_unlock(&sync->lock);
}

bool ph_synchronizer_test(struct ph_synchronizer *sync, void *events)
{
    if (atomic_load_explicit(&sync->count, memory_order_relaxed) < sync->threshold)
        return false;
    ph_lock(&sync->lock);
    size_t count = atomic_load_explicit(&sync->count, memory_order_relaxed);
    bool ready = count >= sync->threshold;
    if (ready) {
        if (events)
            memcpy(events, event_at(sync, 0), sync->threshold * sync->event_bytes);
        sync->first = count == sync->threshold ? 0 : sync->first + sync->threshold;
        atomic_store_explicit(&sync->count, count - sync->threshold, memory_order_relaxed);
    }
    ph_unlock(&sync->lock);
    return ready;
}
