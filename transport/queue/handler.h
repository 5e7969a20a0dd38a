/* Calls to a program's handlers. A receiver or a signal may only defer one; an API's progress call
 * runs them, oldest first, with no lock held. Empty when zeroed. */
#ifndef PH_QUEUE_HANDLER_H
#define PH_QUEUE_HANDLER_H

#include "transport/queue/queue.h"

struct ph_handler_call {
    void (*invoke)(const struct ph_handler_call *); /* knows the function's real type */
    void (*function)(void);
    alignas(8) char event[56];
};

struct ph_handlers {
    struct ph_queue calls;
};

static inline void ph_handlers_defer(struct ph_handlers *handlers,
                                     const struct ph_handler_call *call)
{
    ph_queue_push(&handlers->calls, call, sizeof *call);
}

/* Handlers post and make progress, which runs more handlers. So that a backlog cannot overflow the
 * stack, the calls below run none in a thread that is this many handlers deep. */
enum { PH_MAX_HANDLER_DEPTH = 32 };

/* Makes the call now, unless others are ahead of it; then it is deferred. */
void ph_handlers_call(struct ph_handlers *, const struct ph_handler_call *);

size_t ph_handlers_run_some(struct ph_handlers *, size_t most);

/* Makes as many calls as there were on entry, at most. Returns how many. */
static inline size_t ph_handlers_run(struct ph_handlers *handlers)
{
    size_t waiting = ph_queue_length(&handlers->calls);
    return waiting ? ph_handlers_run_some(handlers, waiting) : 0;
}

#endif
