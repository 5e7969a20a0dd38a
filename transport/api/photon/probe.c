/* Hands events to the program, and runs the class handlers. No lock is held across either. */
#include "transport/api/photon/events.h"
#include "transport/api/photon/requests.h"
#include "transport/collective/deferred.h"

#include <pthread.h>

/* The last event whose bytes this thread was given. */
[[gnu::tls_model("initial-exec")]] static thread_local struct event kept;
static pthread_key_t kept_key;

static void free_kept(void *event)
{
    event_free(event);
    *(struct event *)event = (struct event){};
}

static void create_kept_key(void)
{
    pthread_key_create(&kept_key, free_kept);
}

static void keep(const struct event *event)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    event_free(&kept);
    kept = *event;
    if (!event_is_inline(event)) {
        pthread_once(&once, create_kept_key);
        pthread_setspecific(kept_key, &kept);
    }
}

static photon_cid id_of(struct event *event)
{
    if (!event->id_bytes)
        return (photon_cid){.u64 = event->number};
    return (photon_cid){.data = event_data(event), .size = event->id_bytes};
}

static inline void run_handler(struct event *event)
{
    class_handler *handler =
        atomic_load_explicit(&class_handlers[event->class], memory_order_acquire);
    if (ph_likely(!handler))
        return;
    char *payload =
        event->payload_bytes ? event_data(event) + ph_round_up(event->id_bytes, 8) : nullptr;
    handler(event->local ? ph_job.rank : event->rank, event->command, id_of(event), payload,
            (int)event->payload_bytes);
}

/* Only those that are there now, since a handler may cause more. */
static void run_handlers(void)
{
    struct event event;
    for (size_t count = ph_queue_length(&handler_events);
         count && ph_queue_pop(&handler_events, &event, sizeof event); count--) {
        if (event.local)
            api_count_requests(event.rank, -1);
        run_handler(&event);
        event_free(&event);
    }
}

PH_INLINE bool take(int rank, int flags, struct event *event)
{
    if (ph_unlikely(ph_queue_length(&handler_events)))
        run_handlers();
    if (flags & PHOTON_PROBE_EVQ) {
        if (ph_unlikely(ph_queue_length(&finished_requests)) && requests_take_event(event))
            return true;
        if (events_take(&local_events, rank, event)) {
            run_handler(event);
            return true;
        }
    }
    return flags & PHOTON_PROBE_LEDGER && events_take(&remote_events, rank, event);
}

/* The event stays on this stack during the callback, which may probe too. */
static inline photon_cid deliver(struct event *event, void (*callback)(photon_cid))
{
    if (callback)
        callback(id_of(event));
    if (event->id_bytes == (event->local ? 0 : sizeof event->number))
        return (photon_cid){.u64 = event->number};
    keep(event);
    return id_of(&kept);
}

int photon_probe_completion(int proc, int *flag, int *remaining, photon_cid *comp, int *src,
                            void (*cb)(photon_cid), int flags)
{
    PH_PROFILED(__func__);
    bool running = api_running();
    int status = running ? api_check_source(__func__, proc) : PHOTON_OK;
    bool found = false;
    struct event event;
    if (ph_likely(running && !status)) {
        /* Progress would also send the batch that a stream of puts is filling, so it comes last. */
        ph_deferred_progress();
        found = take(proc, flags, &event) || (api_poll() && take(proc, flags, &event));
    }
    photon_cid id = found ? deliver(&event, cb) : (photon_cid){};
    if (flag)
        *flag = found;
    if (comp)
        *comp = id;
    if (src)
        *src = found && !event.local ? event.rank : proc;
    if (remaining)
        *remaining = running && !status ? events_remaining(proc) : 0;
    return status;
}

int _photon_probe_completion(int proc, int *flag, int *remaining, photon_cid *comp, int *src,
                             void (*cb)(photon_cid), int flags)
{
    return photon_probe_completion(proc, flag, remaining, comp, src, cb, flags);
}
