#include "transport/queue/handler.h"

[[gnu::tls_model("initial-exec")]] static thread_local int depth;

static void run(const struct ph_handler_call *call)
{
    depth++;
    call->invoke(call);
    depth--;
}

void ph_handlers_call(struct ph_handlers *handlers, const struct ph_handler_call *call)
{
    if (depth < PH_MAX_HANDLER_DEPTH && !ph_queue_length(&handlers->calls))
        run(call);
    else
        ph_handlers_defer(handlers, call);
}

size_t ph_handlers_run_some(struct ph_handlers *handlers, size_t most)
{
    size_t count = 0;
    for (struct ph_handler_call call; depth < PH_MAX_HANDLER_DEPTH && count < most &&
                                      ph_queue_pop(&handlers->calls, &call, sizeof call);
         count++)
        run(&call);
    return count;
}
