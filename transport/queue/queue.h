/* First-in, first-out queues of equal elements, which grow as needed. They are passive: nothing
 * here waits or makes progress. Empty when zeroed. Each call takes the element's size, the same
 * for a queue's whole life, so that the copy compiles to a few moves. */
#ifndef PH_QUEUE_QUEUE_H
#define PH_QUEUE_QUEUE_H

#include "transport/base/arithmetic.h"
#include "transport/base/lock.h"

#include <string.h>

/* For one thread at a time, except that any thread may read the length. */
struct ph_fifo {
    atomic_size_t length;
    size_t oldest, capacity; /* in elements; the capacity is 0 or a power of two */
    char *ring;
};

/* A larger ring is given back once it is empty. */
constexpr size_t PH_FIFO_KEPT_BYTES = 4 * PH_MIB;

void ph_fifo_grow(struct ph_fifo *, size_t element_bytes);

/* Drops the elements and frees the memory; the queue can then be used again. */
void ph_fifo_clear(struct ph_fifo *);

static inline size_t ph_fifo_length(const struct ph_fifo *fifo)
{
    return atomic_load_explicit(&fifo->length, memory_order_relaxed);
}

/* Adds an element for the caller to fill in, which is faster than copying one just written. */
static inline void *ph_fifo_append(struct ph_fifo *fifo, size_t bytes)
{
    size_t length = ph_fifo_length(fifo);
    if (ph_unlikely(length == fifo->capacity))
        ph_fifo_grow(fifo, bytes);
    atomic_store_explicit(&fifo->length, length + 1, memory_order_relaxed);
    return fifo->ring + ((fifo->oldest + length) & (fifo->capacity - 1)) * bytes;
}

static inline void ph_fifo_push(struct ph_fifo *fifo, const void *element, size_t bytes)
{
    memcpy(ph_fifo_append(fifo, bytes), element, bytes);
}

PH_INLINE bool ph_fifo_pop(struct ph_fifo *fifo, void *element, size_t bytes)
{
    size_t length = ph_fifo_length(fifo);
    if (!length)
        return false;
    /* By words, since a wider load of what has just been stored stalls. */
    const char *oldest = fifo->ring + fifo->oldest * bytes;
#pragma GCC unroll 8
    for (size_t at = 0; at < bytes; at += 8)
        memcpy((char *)element + at, oldest + at, ph_min(8, bytes - at));
    /* Starting over when empty keeps a short queue in the same cache lines. */
    fifo->oldest = length == 1 ? 0 : (fifo->oldest + 1) & (fifo->capacity - 1);
    atomic_store_explicit(&fifo->length, length - 1, memory_order_relaxed);
    if (ph_unlikely(fifo->capacity * bytes > PH_FIFO_KEPT_BYTES) && length == 1)
        ph_fifo_clear(fifo);
    return true;
}

/* For any number of producers and consumers. The lock orders a push before its pop, and is safe to
 * take in a completion's signal or a receiver. Several ph_fifo calls may share one hold of it. */
struct ph_queue {
    struct ph_lock lock;
    struct ph_fifo fifo;
};

/* Takes no lock. */
static inline size_t ph_queue_length(const struct ph_queue *queue)
{
    return ph_fifo_length(&queue->fifo);
}

static inline void ph_queue_push(struct ph_queue *queue, const void *element, size_t bytes)
{
    ph_lock(&queue->lock);
    ph_fifo_push(&queue->fifo, element, bytes);
    ph_unlock(&queue->lock);
}

/* Pops up to `most` elements into an array and returns how many. An empty queue costs one load. */
static inline size_t ph_queue_pop_many(struct ph_queue *queue, void *elements, size_t bytes,
                                       size_t most)
{
    if (!ph_queue_length(queue))
        return 0;
    size_t count = 0;
    ph_lock(&queue->lock);
    while (count < most && ph_fifo_pop(&queue->fifo, (char *)elements + count * bytes, bytes))
        count++;
    ph_unlock(&queue->lock);
    return count;
}

static inline bool ph_queue_pop(struct ph_queue *queue, void *element, size_t bytes)
{
    return ph_queue_pop_many(queue, element, bytes, 1);
}

void ph_queue_clear(struct ph_queue *);

#endif
