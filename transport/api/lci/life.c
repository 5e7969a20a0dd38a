/* The collective calls: start and stop, devices, and the barrier. */
#include "transport/api/lci/check.h"
#include "transport/api/lci/receive.h"
#include "transport/api/lci/variables.h"
#include "transport/collective/deferred.h"

/* Handlers that answer each other for ever must not keep a device from closing. */
enum { ROUNDS_WITH_HANDLERS = 64 };

atomic_bool lci_running;
static struct ph_group *everyone;

/* A collective of the engine's. Other ranks may need our progress before they can join it. */
struct meeting {
    struct ph_deferred deferred;
    const char *call;
    int64_t *values;
    size_t count;
};

static void barrier(struct ph_deferred *deferred, struct ph_group *group)
{
    ph_barrier(group, ((struct meeting *)deferred)->call);
}

static void farewell(struct ph_deferred *deferred, struct ph_group *group)
{
    ph_farewell(group, ((struct meeting *)deferred)->call);
}

static void find_maxima(struct ph_deferred *deferred, struct ph_group *group)
{
    const struct meeting *meeting = (struct meeting *)deferred;
    ph_allreduce(group, meeting->call, meeting->values, meeting->values, meeting->count,
                 ph_reduction(PH_SIGNED, sizeof *meeting->values, PH_MAX));
}

struct devices {
    int first, end;
};
static const struct devices no_device, every_device = {0, LCI_MAX_DEVICES};

static LCI_device_t next_open(struct devices *range)
{
    for (LCI_device_t device; range->first < range->end && (device = lci_devices[range->first]);) {
        range->first++;
        if (device->context)
            return device;
    }
    return nullptr;
}

static struct devices only(LCI_device_t device)
{
    return (struct devices){device->number, device->number + 1};
}

static bool contains(struct devices range, LCI_device_t device)
{
    return device->number >= range.first && device->number < range.end;
}

/* Moves the messages of all devices, and runs the handlers of some. */
static void advance_all(struct devices handled, struct ph_wait *wait)
{
    bool worked = false;
    struct devices rest = every_device;
    for (LCI_device_t device; (device = next_open(&rest));)
        worked |= lci_advance(device, contains(handled, device));
    if (worked)
        wait->backoff = (struct ph_backoff){};
    else
        ph_deferred_wait_step(wait);
    ph_deferred_progress();
}

static void meet(struct meeting meeting, struct devices handled)
{
    struct ph_counter over = PH_COUNTER_INIT;
    over.expected = 1;
    meeting.deferred.completion = &over.completion;
    ph_defer(everyone, &meeting.deferred);
    PH_WAITING(meeting.call, ph_describe_group, everyone);
    for (struct ph_wait wait = {}; !ph_counter_done(&over);)
        advance_all(handled, &wait);
}

/* Finishes what has arrived, and gets what that posts to its targets. Returns a count of posts. */
static uint64_t drain(LCI_device_t device, bool with_handlers)
{
    for (struct ph_wait wait = {}; device->pulls || device->has_tasks;) {
        if (!lci_advance(device, false))
            ph_wait_step(&wait);
    }
    lci_advance(device, with_handlers);
    /* What is still to do counts as activity too. */
    if (device->pulls || device->has_tasks ||
        (with_handlers && ph_queue_length(&device->handlers.calls)))
        device->posts++;
    uint64_t posts = device->posts;
    ph_quiet(device->context, PH_ALL_RANKS);
    return posts;
}

/* Ends after a round in which no rank has posted, so that nothing is on its way anywhere. */
static void settle(const char *call, struct devices closing)
{
    int64_t active = 1;
    for (uint64_t round = 0, posts = UINT64_MAX; active; round++) {
        bool with_handlers = round < ROUNDS_WITH_HANDLERS;
        uint64_t earlier_posts = posts;
        posts = 0;
        struct devices rest = closing;
        for (LCI_device_t device; (device = next_open(&rest));)
            posts += drain(device, with_handlers);
        active = posts != earlier_posts;
        meet((struct meeting){{.run = find_maxima}, call, &active, 1},
             with_handlers ? closing : no_device);
    }
}

static void check_agreement(const char *call)
{
    static const char *const names[] = {"LCI_PACKET_SIZE", "LCI_SERVER_NUM_PKTS",
                                        "LCI_MAX_ENDPOINTS"};
    int64_t values[][2] = {{LCI_PACKET_SIZE, -LCI_PACKET_SIZE},
                           {LCI_SERVER_NUM_PKTS, -LCI_SERVER_NUM_PKTS},
                           {LCI_MAX_ENDPOINTS, -LCI_MAX_ENDPOINTS}};
    size_t count = sizeof names / sizeof *names;
    meet((struct meeting){{.run = find_maxima}, call, (int64_t *)values, 2 * count}, no_device);
    for (size_t i = 0; i < count; i++) {
        if (values[i][0] != -values[i][1])
            ph_fatal(call, "%s is %d on one rank and %d on another; set the same on all", names[i],
                     (int)-values[i][1], (int)values[i][0]);
    }
}

LCI_error_t LCI_initialize(void)
{
    if (lci_running)
        ph_fatal(__func__, "LCI is already running; ask LCI_initialized first");
    struct ph_settings settings;
    struct ph_error error;
    if (!lci_variables_read(&settings, &error) || !ph_engine_acquire(nullptr, &settings, &error))
        ph_fatal(__func__, "%s", error.text);
    PH_PROFILED(__func__);
    LCI_RANK = ph_job.rank;
    LCI_NUM_PROCESSES = ph_job.size;
    if (!everyone) /* Like the engine's connections, it serves every later start too. */
        everyone = ph_group_create(ph_mix_bytes(0, "LCI", 3),
                                   &(struct ph_members){0, 1, ph_job.size, nullptr}, ph_job.rank);
    lci_flow_configure();
    ph_packets_open(LCI_PACKET_SIZE);
    lci_endpoints_open();
    lci_running = true;

    LCI_UR_DEVICE = lci_device_open(__func__);
    LCI_queue_create(LCI_UR_DEVICE, &LCI_UR_CQ);
    LCI_plist_t plist;
    LCI_plist_create(&plist);
    LCI_endpoint_init(&LCI_UR_ENDPOINT, LCI_UR_DEVICE, plist);
    LCI_plist_free(&plist);
    ph_listen(PH_SERVICE_LCI, lci_arrive);
    check_agreement(__func__);
    return LCI_OK;
}

LCI_error_t LCI_initialized(int *flag)
{
    lci_check_pointer(__func__, "flag", flag);
    *flag = lci_running;
    return LCI_OK;
}

LCI_error_t LCI_finalize(void)
{
    PH_PROFILED(__func__);
    if (ph_engine_is_inherited()) /* A forked child inherits exit handlers that may call this. */
        return LCI_OK;
    lci_check_running(__func__);
    meet((struct meeting){{.run = farewell}, .call = __func__}, every_device);
    settle(__func__, every_device);
    ph_listen(PH_SERVICE_LCI, nullptr);
    struct devices rest = every_device;
    for (LCI_device_t device; (device = next_open(&rest));)
        lci_device_close(device);
    lci_running = false;
    if (LCI_UR_CQ)
        LCI_queue_free(&LCI_UR_CQ);
    LCI_UR_ENDPOINT = nullptr;
    LCI_UR_DEVICE = nullptr;
    lci_endpoints_free();
    ph_packets_close();
    lci_devices_free();
    ph_engine_release();
    return LCI_OK;
}

LCI_error_t LCI_barrier(void)
{
    PH_PROFILED(__func__);
    lci_check_running(__func__);
    meet((struct meeting){{.run = barrier}, .call = __func__}, only(LCI_UR_DEVICE));
    return LCI_OK;
}

static LCI_error_t open_device(const char *call, LCI_device_t *device_ptr)
{
    lci_check_running(call);
    lci_check_pointer(call, "device_ptr", device_ptr);
    *device_ptr = lci_device_open(call);
    meet((struct meeting){{.run = barrier}, .call = call}, only(LCI_UR_DEVICE));
    return LCI_OK;
}

LCI_error_t LCI_device_init(LCI_device_t *device_ptr)
{
    PH_PROFILED(__func__);
    return open_device(__func__, device_ptr);
}

LCI_error_t LCI_device_initx(LCI_device_t *device_ptr)
{
    PH_PROFILED(__func__);
    return open_device(__func__, device_ptr);
}

LCI_error_t LCI_device_free(LCI_device_t *device_ptr)
{
    PH_PROFILED(__func__);
    lci_check_pointer(__func__, "device_ptr", device_ptr);
    lci_check_device(__func__, *device_ptr);
    if (*device_ptr == LCI_UR_DEVICE)
        ph_fatal(__func__, "LCI_UR_DEVICE lasts until LCI_finalize");
    settle(__func__, only(*device_ptr));
    lci_device_close(*device_ptr);
    *device_ptr = nullptr;
    return LCI_OK;
}
