/* The set of contexts. */
#include "transport/pwc/stream.h"

#include <stdlib.h>

static struct ph_lock registry_lock;
static struct ph_context **contexts; /* by channel; channel 0 is the engine's own */
static size_t channel_end = 1;
static bool (*_Atomic flush_above)(void);

static size_t free_channel(void)
{
    size_t channel = 1;
    while (channel < channel_end && contexts[channel])
        channel++;
    if (channel > PH_MAX_CONTEXTS)
        return 0;
    if (channel == channel_end)
        contexts = ph_realloc(contexts, ++channel_end * sizeof *contexts);
    return channel;
}

struct ph_context *ph_context_create(bool shared)
{
    /* Padded, so that two threads' contexts share no cache line. */
    struct ph_context *context = ph_alloc_zeroed(1, sizeof *context + PH_LINE_PAIR);
    context->shared = shared;
    context->streams = ph_alloc_zeroed(ph_job.size, sizeof *context->streams);
    ph_lock(&registry_lock);
    context->channel = free_channel();
    if (context->channel)
        contexts[context->channel] = context;
    ph_unlock(&registry_lock);
    if (context->channel)
        return context;
    free(context->streams);
    free(context);
    return nullptr;
}

void ph_context_destroy(struct ph_context *context)
{
    ph_quiet(context, PH_ALL_RANKS);
    ph_lock(&registry_lock);
    ph_streams_flush(context, true); /* Empty batches may still be open. */
    ph_streams_free(context);
    contexts[context->channel] = nullptr;
    ph_unlock(&registry_lock);
    free(context->streams);
    free(context);
}

static bool flush_for_owner(struct ph_context *context)
{
    if (!context || !atomic_load_explicit(&context->has_open_batches, memory_order_relaxed))
        return false;
    if (!ph_try_lock(&context->lock))
        return true;
    bool sent = ph_streams_flush(context, context->shared);
    ph_unlock(&context->lock);
    return sent;
}

void ph_flush_also(bool (*flush)(void))
{
    /* It counts as a context that is always open, and must do so by the time that it is seen. */
    ph_open_contexts++;
    if (atomic_exchange(&flush_above, flush))
        ph_open_contexts--;
}

void ph_flush_soon(void)
{
    ph_helper_notify();
}

bool ph_flush_open_contexts(void)
{
    bool (*flush)(void) = atomic_load_explicit(&flush_above, memory_order_acquire);
    bool sent = flush && flush();
    if (atomic_load_explicit(&ph_open_contexts, memory_order_relaxed) == (flush != nullptr))
        return sent;
    if (!ph_try_lock(&registry_lock))
        return true;
    for (size_t channel = 1; channel < channel_end; channel++)
        sent |= flush_for_owner(contexts[channel]);
    ph_unlock(&registry_lock);
    return sent;
}
