#include "transport/backend/shm/ring.h"

#include "transport/base/cpu.h"

enum { READER_SLEEPS = 1, FREE_STEP = PH_RING_BYTES / 16, MAX_CLAIM = 16 * 1024 };

/* The announcing word: the lap's stamp in the high half, then the writer and the size. */
static _Atomic uint64_t *word_at(struct ph_ring *ring, uint64_t position)
{
    return (_Atomic uint64_t *)(ring->bytes + position % PH_RING_BYTES);
}

/* Never zero, and unlike common data. */
static uint64_t stamp_of(uint64_t position)
{
    return (uint32_t)(position / PH_RING_BYTES * 2 + 1) * 0x9e3779b1U;
}

static size_t footprint(size_t bytes)
{
    return ph_round_up(sizeof(uint64_t) + bytes, PH_CACHE_LINE);
}

/* The reader still caches these lines from the last lap. Taking them now, while a reply is awaited,
 * spares the next message of this size the wait. The pair that the reader polls is left alone. */
static void claim_lines_ahead(const struct ph_ring_writer *writer, uint64_t end, size_t bytes)
{
    uint64_t limit = ph_min(end + ph_min(bytes, MAX_CLAIM), writer->freed + PH_RING_BYTES);
    for (uint64_t line = end + PH_LINE_PAIR; line < limit; line += PH_CACHE_LINE)
        ph_prefetch_for_write(word_at(writer->ring, line));
}

enum ph_ring_result ph_ring_write(struct ph_ring_writer *writer, const struct iovec *parts,
                                  int count, size_t bytes)
{
    struct ph_ring *ring = writer->ring;
    uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    uint64_t start;
    uint64_t end;
    do {
        start = tail & ~(uint64_t)READER_SLEEPS;
        end = start + footprint(bytes);
        if (end > writer->freed + PH_RING_BYTES) {
            /* Acquire: the reader has finished with the space. Pairs with ph_ring_pop. */
            writer->freed = atomic_load_explicit(&ring->freed, memory_order_acquire);
            if (end > writer->freed + PH_RING_BYTES)
                return PH_RING_FULL;
        }
    } while (!atomic_compare_exchange_weak_explicit(&ring->tail, &tail, end, memory_order_acquire,
                                                    memory_order_relaxed));

    _Atomic uint64_t *word = word_at(ring, start);
    ph_gather((void *)(word + 1), parts, count);
    /* Release: the data is whole before the word says so. Pairs with ph_ring_peek. */
    atomic_store_explicit(word, stamp_of(start) << 32 | writer->id << 16 | bytes,
                          memory_order_release);
    claim_lines_ahead(writer, end, end - start);
    return tail & READER_SLEEPS ? PH_RING_WRITTEN_WAKE_READER : PH_RING_WRITTEN;
}

bool ph_ring_peek(struct ph_ring *ring, struct ph_ring_message *message)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    _Atomic uint64_t *word = word_at(ring, head);
    uint64_t value = atomic_load_explicit(word, memory_order_acquire);
    *message =
        (struct ph_ring_message){(void *)(word + 1), (uint16_t)value, (uint16_t)(value >> 16)};
    if (value >> 32 != stamp_of(head))
        return false;
    __builtin_prefetch(word_at(ring, head + footprint(message->bytes))); /* for the next look */
    return true;
}

void ph_ring_pop(struct ph_ring *ring, const struct ph_ring_message *message)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t end = head + footprint(message->bytes);
    /* Old data must not pass for an announcement on the next lap. Reading is enough to be sure,
     * and leaves the lines clean. */
    for (uint64_t line = head + PH_CACHE_LINE; line < end; line += PH_CACHE_LINE) {
        _Atomic uint64_t *word = word_at(ring, line);
        if (atomic_load_explicit(word, memory_order_relaxed) >> 32 ==
            stamp_of(line + PH_RING_BYTES))
            atomic_store_explicit(word, 0, memory_order_relaxed);
    }
    atomic_store_explicit(&ring->head, end, memory_order_relaxed);
    if (end / FREE_STEP != head / FREE_STEP)
        atomic_store_explicit(&ring->freed, end, memory_order_release);
}

bool ph_ring_sleep(struct ph_ring *ring)
{
    /* Writers learn of the sleep from the exchange that reserves their space: no fence needed. */
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t tail = head;
    return atomic_compare_exchange_strong(&ring->tail, &tail, head | READER_SLEEPS) ||
           tail == (head | READER_SLEEPS);
}

void ph_ring_wake(struct ph_ring *ring)
{
    if (atomic_load_explicit(&ring->tail, memory_order_relaxed) & READER_SLEEPS)
        atomic_fetch_and(&ring->tail, ~(uint64_t)READER_SLEEPS);
}
