#include "transport/queue/queue.h"

#include "transport/base/error.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 8 };

void ph_fifo_grow(struct ph_fifo *fifo, size_t element_bytes)
{
    size_t old_capacity = fifo->capacity;
    fifo->capacity = ph_max(2 * old_capacity, FIRST_CAPACITY);
    fifo->ring = ph_realloc(fifo->ring, fifo->capacity * element_bytes);
    /* The ring was full, so everything before the oldest element had wrapped around. */
    memcpy(fifo->ring + old_capacity * element_bytes, fifo->ring, fifo->oldest * element_bytes);
}

void ph_fifo_clear(struct ph_fifo *fifo)
{
    free(fifo->ring);
    fifo->ring = nullptr;
    fifo->oldest = fifo->capacity = 0;
    atomic_store_explicit(&fifo->length, 0, memory_order_relaxed);
}

void ph_queue_clear(struct ph_queue *queue)
{
    ph_lock(&queue->lock);
    ph_fifo_clear(&queue->fifo);
    ph_unlock(&queue->lock);
}
