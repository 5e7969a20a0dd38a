#include "transport/api/lci/check.h"
#include "transport/api/lci/memory.h"

#include <limits.h>
#include <string.h>

static_assert(sizeof(LCI_request_t) <= sizeof((struct ph_handler_call){}.event), "it must fit");

const char *lci_completion_name(LCI_comp_type_t type)
{
    static const char *const names[] = {"none", "queue", "handler", "sync"};
    return (unsigned)type <= LCI_COMPLETION_SYNC ? names[type] : "invalid";
}

static void invoke(const struct ph_handler_call *call)
{
    LCI_request_t request;
    memcpy(&request, call->event, sizeof request);
    ((LCI_handler_t)call->function)(request);
}

static void call_handler(LCI_device_t device, const struct lci_event *event, bool at_once)
{
    struct ph_handler_call call = {.invoke = invoke,
                                   .function = (void (*)(void))event->target.object};
    memcpy(call.event, &event->request, sizeof event->request);
    (at_once ? ph_handlers_call : ph_handlers_defer)(&device->handlers, &call);
}

/* Nobody will learn of the event, so nobody else could free what was allocated for it. */
static void discard(const struct lci_event *event)
{
    if (event->allocated)
        lci_free_data(&event->request);
}

void lci_signal(LCI_device_t device, const struct lci_event *event)
{
    LCI_comp_t object = event->target.object;
    if (event->target.type == LCI_COMPLETION_QUEUE)
        ph_queue_push(&((struct lci_queue *)object)->events, &event->request,
                      sizeof event->request);
    else if (event->target.type == LCI_COMPLETION_SYNC)
        ph_synchronizer_signal(&((struct lci_sync *)object)->events, &event->request);
    else if (event->target.type == LCI_COMPLETION_HANDLER)
        call_handler(device, event, false);
    else
        discard(event);
}

void lci_signal_now(LCI_device_t device, const struct lci_event *event)
{
    if (event->target.type == LCI_COMPLETION_HANDLER)
        call_handler(device, event, true);
    else
        lci_signal(device, event);
}

static inline void *object_of(const char *call, LCI_comp_type_t type, LCI_comp_t handle)
{
    if (ph_unlikely(!lci_target_is_valid((struct lci_target){type, handle})))
        ph_fatal(call, "the completion is no %s, or has been freed", lci_completion_name(type));
    return handle;
}

static struct ph_queue *queue_of(const char *call, LCI_comp_t handle)
{
    return &((struct lci_queue *)object_of(call, LCI_COMPLETION_QUEUE, handle))->events;
}

static struct ph_synchronizer *sync_of(const char *call, LCI_comp_t handle)
{
    return &((struct lci_sync *)object_of(call, LCI_COMPLETION_SYNC, handle))->events;
}

static void free_object(LCI_comp_t *handle)
{
    *(volatile int *)*handle = LCI_MARK_FREED; /* The compiler would drop a plain store. */
    free(*handle);
    *handle = nullptr;
}

static LCI_error_t poll_result(bool found)
{
    ph_polled(found);
    return found ? LCI_OK : LCI_ERR_RETRY;
}

static LCI_error_t create_queue(const char *call, LCI_comp_t *cq)
{
    lci_check_pointer(call, "cq", cq);
    struct lci_queue *queue = ph_alloc_aligned(PH_LINE_PAIR, sizeof *queue);
    *queue = (struct lci_queue){.mark = LCI_MARK_BASE + LCI_COMPLETION_QUEUE};
    *cq = queue;
    return LCI_OK;
}

LCI_error_t LCI_queue_create(LCI_device_t, LCI_comp_t *cq)
{
    PH_PROFILED(__func__);
    return create_queue(__func__, cq);
}

LCI_error_t LCI_queue_createx(LCI_device_t device, size_t max_length, LCI_comp_t *cq)
{
    PH_PROFILED(__func__);
    (void)device, (void)max_length; /* Every queue holds that many, and more. */
    return create_queue(__func__, cq);
}

LCI_error_t LCI_queue_free(LCI_comp_t *cq)
{
    PH_PROFILED(__func__);
    lci_check_pointer(__func__, "cq", cq);
    ph_queue_clear(queue_of(__func__, *cq));
    free_object(cq);
    return LCI_OK;
}

LCI_error_t LCI_queue_len(LCI_comp_t cq, size_t *len)
{
    PH_PROFILED(__func__);
    lci_check_pointer(__func__, "len", len);
    *len = ph_queue_length(queue_of(__func__, cq));
    return LCI_OK;
}

static inline size_t pop(const char *call, LCI_comp_t cq, LCI_request_t *requests, size_t most)
{
    lci_check_range(call, "request_count", (int64_t)most, 0, PTRDIFF_MAX / sizeof *requests);
    if (most)
        lci_check_pointer(call, "the place for the request", requests);
    return ph_queue_pop_many(queue_of(call, cq), requests, sizeof *requests, most);
}

LCI_FAST_PATH LCI_error_t LCI_queue_pop(LCI_comp_t cq, LCI_request_t *request)
{
    PH_PROFILED(__func__);
    return poll_result(pop(__func__, cq, request, 1));
}

LCI_error_t LCI_queue_pop_multiple(LCI_comp_t cq, size_t request_count, LCI_request_t *requests,
                                   size_t *return_count)
{
    PH_PROFILED(__func__);
    lci_check_pointer(__func__, "return_count", return_count);
    *return_count = pop(__func__, cq, requests, request_count);
    ph_polled(*return_count);
    return LCI_OK;
}

static LCI_error_t await(const char *call, LCI_comp_t cq, LCI_request_t *requests, size_t count)
{
    struct ph_wait wait = {};
    for (size_t done = 0; (done += pop(call, cq, requests + done, count - done)) < count;)
        ph_wait_step(&wait);
    return LCI_OK;
}

LCI_error_t LCI_queue_wait(LCI_comp_t cq, LCI_request_t *request)
{
    PH_PROFILED(__func__);
    return await(__func__, cq, request, 1);
}

LCI_error_t LCI_queue_wait_multiple(LCI_comp_t cq, size_t request_count, LCI_request_t *requests)
{
    PH_PROFILED(__func__);
    return await(__func__, cq, requests, request_count);
}

void lci_sync_init(struct lci_sync *sync, int threshold)
{
    sync->mark = LCI_MARK_BASE + LCI_COMPLETION_SYNC;
    ph_synchronizer_init(&sync->events, threshold, sizeof(LCI_request_t));
}

LCI_error_t LCI_sync_create(LCI_device_t, int threshold, LCI_comp_t *completion)
{
    PH_PROFILED(__func__);
    lci_check_range(__func__, "threshold", threshold, 1, INT_MAX);
    lci_check_pointer(__func__, "completion", completion);
    *completion = ph_alloc(sizeof(struct lci_sync));
    lci_sync_init(*completion, threshold);
    return LCI_OK;
}

LCI_error_t LCI_sync_free(LCI_comp_t *completion)
{
    PH_PROFILED(__func__);
    lci_check_pointer(__func__, "completion", completion);
    ph_synchronizer_destroy(sync_of(__func__, *completion));
    free_object(completion);
    return LCI_OK;
}

LCI_error_t LCI_sync_signal(LCI_comp_t completion, LCI_request_t request)
{
    PH_PROFILED(__func__);
    request.flag = LCI_OK;
    ph_synchronizer_signal(sync_of(__func__, completion), &request);
    return LCI_OK;
}

LCI_error_t LCI_sync_test(LCI_comp_t completion, LCI_request_t request[])
{
    PH_PROFILED(__func__);
    return poll_result(ph_synchronizer_test(sync_of(__func__, completion), request));
}

LCI_error_t LCI_sync_wait(LCI_comp_t completion, LCI_request_t request[])
{
    PH_PROFILED(__func__);
    struct ph_synchronizer *sync = sync_of(__func__, completion);
    for (struct ph_wait wait = {}; !ph_synchronizer_test(sync, request);)
        ph_wait_step(&wait);
    return LCI_OK;
}

LCI_error_t LCI_handler_create(LCI_device_t, LCI_handler_t handler, LCI_comp_t *completion)
{
    PH_PROFILED(__func__);
    lci_check_pointer(__func__, "handler", (void *)handler);
    lci_check_pointer(__func__, "completion", completion);
    *completion = (void *)handler;
    return LCI_OK;
}
