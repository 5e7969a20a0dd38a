/* Requests that await an answer, oldest first. Answers come in that order, so they carry no
 * address and a peer cannot choose where they land. One thread adds while another takes. */
#ifndef PH_PWC_REQUESTS_H
#define PH_PWC_REQUESTS_H

#include "transport/base/arithmetic.h"
#include "transport/queue/completion.h"

#include <stddef.h>

struct ph_request {
    void *dest;
    size_t bytes;
    struct ph_completion *completion;
};

enum { PH_REQUESTS_PER_BLOCK = 64 };

struct ph_request_block {
    struct ph_request_block *next;
    struct ph_request requests[PH_REQUESTS_PER_BLOCK];
};

/* Empty when zeroed. */
struct ph_requests {
    _Atomic uint64_t asked, answered;
    struct ph_request_block *oldest, *newest;
};

void ph_requests_extend(struct ph_requests *);

PH_INLINE void ph_requests_add(struct ph_requests *queue, struct ph_request request)
{
    uint64_t asked = atomic_load_explicit(&queue->asked, memory_order_relaxed);
    if (asked % PH_REQUESTS_PER_BLOCK == 0)
        ph_requests_extend(queue);
    queue->newest->requests[asked % PH_REQUESTS_PER_BLOCK] = request;
    /* Release: pairs with the acquire in ph_requests_answer. */
    atomic_store_explicit(&queue->asked, asked + 1, memory_order_release);
}

PH_INLINE bool ph_requests_outstanding(const struct ph_requests *queue)
{
    return atomic_load_explicit(&queue->answered, memory_order_acquire) !=
           atomic_load_explicit(&queue->asked, memory_order_relaxed);
}

/* Hands out a run of answers. False if they do not match the requests. */
bool ph_requests_answer(struct ph_requests *, const char *answers, size_t bytes);

/* Completes every request and stores nothing. Returns whether there was any. */
bool ph_requests_abandon(struct ph_requests *);

void ph_requests_free(struct ph_requests *);

#endif
