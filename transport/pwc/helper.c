/* While the program polls, the helper only ticks, so arrivals wake nobody. When the polling stops
 * it sleeps on the back ends' descriptors instead, and once nothing happens it parks. */
#include "transport/pwc/helper.h"

#include "transport/base/system.h"
#include "transport/pwc/context.h"
#include "transport/pwc/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

struct ph_helper_signals ph_helper;

constexpr uint64_t tick = 800 * PH_MICROSECOND;
constexpr uint64_t blind_tick = 100 * PH_MICROSECOND; /* for a back end that cannot wake us */
constexpr uint64_t idle_before_parking = 5 * PH_MILLISECOND;
constexpr uint64_t check_interval = PH_SECOND / PH_CHECKS_PER_SECOND;
constexpr uint64_t forever = UINT64_MAX;

static uint64_t polling_tick;
static pthread_t thread;
static int wake_event = -1;
static atomic_bool stopping;

struct observer {
    uint64_t now, last_activity, last_check;
    uint64_t window_start, window_polls;
    uint64_t events_seen;
    bool polling, active;
};

void ph_helper_wake(void)
{
    if (atomic_exchange(&ph_helper.parked, false))
        eventfd_write(wake_event, 1);
}

/* A short time slice lets this thread preempt a PE that is computing (Linux 6.12 and later; older
 * schedulers favour a thread that has slept anyway). */
static void ask_for_prompt_scheduling(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0) {
        attributes.runtime = 100 * PH_MICROSECOND;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
}

/* It takes frequent polls: a program that only looks in now and then would keep peers waiting. */
static bool program_is_polling(struct observer *observer)
{
    uint64_t polls = ph_helper_polls() - observer->window_polls;
    uint64_t elapsed = observer->now - observer->window_start;
    bool polling = polls >= 16 && polls >= elapsed / (16 * PH_MICROSECOND);
    if (polling || elapsed >= tick) {
        observer->window_polls += polls;
        observer->window_start = observer->now;
    }
    return polling;
}

static bool saw_traffic(struct observer *observer)
{
    uint64_t previous = observer->events_seen;
    observer->events_seen = 0;
    for (const struct ph_port *port = ph_ports; port < ph_ports + PH_PORTS; port++)
        observer->events_seen += atomic_load_explicit(&port->events_seen, memory_order_relaxed);
    return observer->events_seen != previous;
}

static bool has_backlog(void)
{
    return ph_ports[PH_NODE_PORT].has_backlog || ph_ports[PH_NETWORK_PORT].has_backlog ||
           ph_ports[PH_GUEST_PORT].has_backlog;
}

static bool has_watch(void)
{
    return ph_ports[PH_NODE_PORT].has_watch || ph_ports[PH_NETWORK_PORT].has_watch ||
           ph_ports[PH_GUEST_PORT].has_watch;
}

/* After the barrier, either we see a thread's last record or it sees that we are parked. */
static bool park(void)
{
    if (atomic_load(&ph_helper.parked))
        return true;
    atomic_store(&ph_helper.parked, true);
    if (ph_barrier_on_all_threads() && !ph_flush_all() && !has_backlog())
        return true;
    atomic_store(&ph_helper.parked, false);
    return false;
}

/* Returns how long it is safe to sleep on the descriptors. */
static uint64_t arm_ports(const struct observer *observer, struct pollfd *descriptors)
{
    uint64_t timeout = forever;
    for (int i = 0; i < PH_PORTS; i++) {
        struct ph_port *port = &ph_ports[i];
        if (!port->backend)
            continue;
        if (!ph_try_lock(&port->lock)) { /* The program is in the engine, or was preempted there. */
            timeout = ph_min(timeout, observer->polling ? tick : blind_tick);
            continue;
        }
        descriptors[i].fd = port->backend->ops->arm(port->backend);
        ph_unlock(&port->lock);
        if (descriptors[i].fd == PH_BACKEND_BUSY)
            timeout = 0;
        else if (descriptors[i].fd == PH_BACKEND_CANNOT_SLEEP)
            timeout = ph_min(timeout, observer->active ? blind_tick : tick);
    }
    return timeout;
}

/* Returns whether a descriptor ended the sleep. */
static bool sleep_for(const struct observer *observer, uint64_t timeout, bool on_ports)
{
    struct pollfd descriptors[PH_PORTS + 1] = {[PH_PORTS] = {wake_event, POLLIN, 0}};
    for (int i = 0; i < PH_PORTS; i++)
        descriptors[i] = (struct pollfd){-1, POLLIN, 0};
    if (on_ports)
        timeout = ph_min(timeout, arm_ports(observer, descriptors));
    struct timespec limit = {(time_t)(timeout / PH_SECOND), (long)(timeout % PH_SECOND)};
    int ready = ppoll(descriptors, PH_PORTS + 1, timeout == forever ? nullptr : &limit, nullptr);
    if (descriptors[PH_PORTS].revents)
        eventfd_read(wake_event, &(eventfd_t){});
    for (const struct ph_port *port = ph_ports; on_ports && port < ph_ports + PH_PORTS; port++) {
        if (port->backend && port->backend->ops->disarm)
            port->backend->ops->disarm(port->backend);
    }
    return ready > 0;
}

static void take_turn(struct observer *observer)
{
    observer->now = ph_now();
    observer->polling = program_is_polling(observer);
    bool sent = ph_flush_all();
    if (observer->now - observer->last_check >= check_interval) {
        observer->last_check = observer->now;
        atomic_store(&ph_helper.check_due, has_watch());
    }
    while (!observer->polling && ph_progress_ports() && ph_now() - observer->now < tick)
        continue;
    bool traffic = saw_traffic(observer);
    if (sent || traffic || has_backlog())
        observer->last_activity = observer->now;

    observer->active = observer->now - observer->last_activity < idle_before_parking;
    uint64_t timeout = observer->polling ? polling_tick : tick;
    if (!observer->active && park())
        timeout = has_watch() ? check_interval : forever;
    if (sleep_for(observer, timeout, !(observer->polling && traffic)))
        observer->last_activity = ph_now();
}

static void *run(void *)
{
    ask_for_prompt_scheduling();
    ph_lock_shun_favour();
    struct observer observer = {};
    while (!atomic_load(&stopping))
        take_turn(&observer);
    return nullptr;
}

void ph_helper_start(size_t pes_per_core)
{
    /* With many helpers to a core, their ticks would fill it. */
    polling_tick = tick * ph_max(pes_per_core / 2, 1);
    wake_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_event < 0)
        ph_fatal(PH_ENGINE, "cannot create an eventfd: %s; check ulimit -n", strerror(errno));
    thread = ph_thread_start("photon-helper", run);
}

void ph_helper_stop(void)
{
    atomic_store(&stopping, true);
    eventfd_write(wake_event, 1);
    pthread_join(thread, nullptr);
}
