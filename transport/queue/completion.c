#include "transport/queue/completion.h"

#include "transport/base/arithmetic.h"

void ph_counter_signal(struct ph_completion *completion)
{
    struct ph_counter *counter = ph_container_of(completion, struct ph_counter, completion);
    atomic_fetch_add_explicit(&counter->signalled, 1, memory_order_release);
}
