#include "transport/pwc/requests.h"

#include "transport/base/error.h"
#include "transport/memory/atomic.h"
#include "transport/pwc/record.h"

#include <stdlib.h>

void ph_requests_extend(struct ph_requests *queue)
{
    struct ph_request_block *block = ph_alloc(sizeof *block);
    block->next = nullptr;
    *(queue->newest ? &queue->newest->next : &queue->oldest) = block;
    queue->newest = block;
}

static struct ph_request_block *block_of(const struct ph_requests *queue, uint64_t oldest)
{
    return oldest && oldest % PH_REQUESTS_PER_BLOCK == 0 ? queue->oldest->next : queue->oldest;
}

static inline void retire(struct ph_requests *queue, struct ph_request_block *block,
                          uint64_t oldest)
{
    struct ph_completion *completion = block->requests[oldest % PH_REQUESTS_PER_BLOCK].completion;
    if (block != queue->oldest) {
        free(queue->oldest);
        queue->oldest = block;
    }
    /* Release: the data is in place. Pairs with ph_requests_outstanding. */
    atomic_store_explicit(&queue->answered, oldest + 1, memory_order_release);
    ph_complete(completion);
}

bool ph_requests_answer(struct ph_requests *queue, const char *answers, size_t bytes)
{
    uint64_t asked = atomic_load_explicit(&queue->asked, memory_order_acquire);
    uint64_t answered = atomic_load_explicit(&queue->answered, memory_order_relaxed);
    while (bytes) {
        if (answered == asked)
            return false;
        struct ph_request_block *block = block_of(queue, answered);
        struct ph_request request = block->requests[answered % PH_REQUESTS_PER_BLOCK];
        size_t room = ph_answer_room(request.bytes);
        if (room > bytes)
            return false;
        ph_copy(request.dest, answers, request.bytes);
        answers += room;
        bytes -= room;
        retire(queue, block, answered++);
    }
    return true;
}

bool ph_requests_abandon(struct ph_requests *queue)
{
    uint64_t asked = atomic_load_explicit(&queue->asked, memory_order_acquire);
    uint64_t first = atomic_load_explicit(&queue->answered, memory_order_relaxed);
    for (uint64_t oldest = first; oldest < asked; oldest++)
        retire(queue, block_of(queue, oldest), oldest);
    return first != asked;
}

void ph_requests_free(struct ph_requests *queue)
{
    for (struct ph_request_block *block = queue->oldest, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}
