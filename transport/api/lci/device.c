#include "transport/api/lci/check.h"
#include "transport/api/lci/long.h"

#include <string.h>

LCI_device_t _Atomic lci_devices[LCI_MAX_DEVICES];

static LCI_device_t make_device(int number)
{
    LCI_device_t device = ph_alloc_aligned(PH_LINE_PAIR, sizeof *device);
    memset(device, 0, sizeof *device);
    device->number = number;
    STAILQ_INIT(&device->tasks);
    lci_devices[number] = device;
    return device;
}

/* Every rank opens and closes devices in the same order, and so picks the same number. */
LCI_device_t lci_device_open(const char *call)
{
    int number = 0;
    while (number < LCI_MAX_DEVICES && lci_devices[number] && lci_devices[number]->context)
        number++;
    struct ph_context *context = number < LCI_MAX_DEVICES ? ph_context_create(true) : nullptr;
    if (!context)
        ph_fatal(call, "no room for another device; the limits are %d devices and %d contexts",
                 LCI_MAX_DEVICES, PH_MAX_CONTEXTS);
    LCI_device_t device = lci_devices[number] ? lci_devices[number] : make_device(number);
    ph_lock(&device->lock);
    device->context = context;
    device->peers = ph_alloc_zeroed(ph_job.size, sizeof *device->peers);
    ph_unlock(&device->lock);
    return device;
}

void lci_device_close(LCI_device_t device)
{
    lci_endpoints_close(device);
    ph_context_destroy(device->context);
    ph_lock(&device->lock);
    lci_receive_close_device(device);
    SLIST_INIT(&device->creditors);
    free(device->peers);
    device->peers = nullptr;
    device->context = nullptr;
    ph_unlock(&device->lock);
    lci_offers_close(device);
    ph_queue_clear(&device->handlers.calls);
}

void lci_devices_free(void)
{
    for (int number = 0; number < LCI_MAX_DEVICES && lci_devices[number]; number++)
        free(atomic_exchange(&lci_devices[number], nullptr));
}

void lci_schedule(LCI_device_t device, struct lci_task *task,
                  void (*run)(LCI_device_t, struct lci_task *))
{
    task->run = run;
    STAILQ_INSERT_TAIL(&device->tasks, task, next);
    atomic_store_explicit(&device->has_tasks, true, memory_order_relaxed);
}

static bool is_set(const atomic_bool *flag)
{
    return atomic_load_explicit(flag, memory_order_relaxed);
}

static void run_tasks(LCI_device_t device)
{
    struct lci_tasks tasks = STAILQ_HEAD_INITIALIZER(tasks);
    ph_lock(&device->lock);
    STAILQ_CONCAT(&tasks, &device->tasks);
    atomic_store_explicit(&device->has_tasks, false, memory_order_relaxed);
    ph_unlock(&device->lock);
    for (struct lci_task *task; (task = STAILQ_FIRST(&tasks));) {
        STAILQ_REMOVE_HEAD(&tasks, next);
        task->run(device, task);
    }
}

bool lci_advance(LCI_device_t device, bool with_handlers)
{
    /* Only this device's batches: other devices' threads may be in the middle of a stream. */
    ph_flush_if_open(device->context);
    ph_progress();
    /* Another thread may have done the work, but the program still has to hear of it. */
    bool worked = is_set(&device->has_news);
    if (worked)
        atomic_store_explicit(&device->has_news, false, memory_order_relaxed);
    if (ph_unlikely(is_set(&device->has_tasks))) {
        run_tasks(device);
        worked = true;
    }
    if (ph_unlikely(is_set(&device->has_creditors)))
        lci_flow_return_credit(device);
    if (with_handlers)
        worked |= ph_handlers_run(&device->handlers) > 0;
    ph_flush_if_open(device->context);
    return worked;
}

LCI_FAST_PATH LCI_error_t LCI_progress(LCI_device_t device)
{
    PH_PROFILED(__func__);
    lci_check_device(__func__, device);
    bool worked = lci_advance(device, true);
    ph_polled(worked);
    return worked ? LCI_OK : LCI_ERR_RETRY;
}
