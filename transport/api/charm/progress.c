/* What both sides share. */
#include "transport/api/charm/layer.h"

#include <limits.h>
#include <pthread.h>

static struct ph_context *_Atomic context;

void charm_check_started(const char *call)
{
    if (!ph_job.size)
        ph_fatal(call,
                 "the job has not started; call shmem_init, photon_init or LCI_initialize first");
}

void charm_check_pointer(const char *call, const char *name, const void *pointer)
{
    if (!pointer)
        ph_fatal(call, "%s is NULL", name);
}

void charm_check_range(const char *call, const char *name, int value, int least, int most)
{
    if (value < least || value > most)
        ph_fatal(call, "%s %d is out of range; it runs from %d to %d", name, value, least, most);
}

int charm_descriptor_size(const char *call, size_t head, size_t each, int count)
{
    charm_check_range(call, "numOps", count, 0, (int)((INT_MAX - head) / each));
    return (int)(head + count * each);
}

static void create_context(void)
{
    context = ph_context_create(true);
    if (!context)
        ph_fatal("CmiIssueRgets", "all %d contexts are in use; destroy one", PH_MAX_CONTEXTS);
}

struct ph_context *charm_context(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_context);
    return context;
}

int CmiRdmaProgress(void)
{
    charm_check_started(__func__);
    if (context)
        ph_flush_if_open(context);
    ph_progress();
    int count = charm_deliver() + charm_acknowledge();
    ph_polled(count);
    return count;
}
