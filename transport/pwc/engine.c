/* Start-up, and the orderly end when the process exits. */
#include "transport/backend/shm/shm.h"
#include "transport/base/system.h"
#include "transport/memory/commons.h"
#include "transport/memory/segment.h"
#include "transport/pwc/helper.h"
#include "transport/pwc/watch.h"

#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

constexpr uint64_t goodbye_time = 200 * PH_MILLISECOND;

static pthread_mutex_t life_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t started_in;
static atomic_bool stopped;
static atomic_int users;
static int exit_status;
static void (*exit_hook)(int status);
static void (*follow)(enum ph_engine_event, const struct ph_settings *);

static void announce(enum ph_engine_event event, const struct ph_settings *settings)
{
    if (follow)
        follow(event, settings);
}

static void say_goodbye(struct ph_port *port)
{
    uint64_t deadline = ph_now() + goodbye_time;
    port->draining++;
    port->backend->leaving = true;
    for (struct ph_peer *peer = LIST_FIRST(&port->peers); peer; peer = LIST_NEXT(peer, in_port)) {
        while (!peer->failure && !ph_link_signal(peer, PH_LINK_GOODBYE) && ph_now() < deadline)
            ph_port_progress(port);
    }
}

/* Failing while an API is still in use ends the job; oshrun sees to that by itself. */
static void report_failure(void)
{
    char message[64];
    snprintf(message, sizeof message, "PE %d exited with status %d", ph_job.rank, exit_status);
    fflush(nullptr);
    if (!ph_boot_under_oshrun())
        ph_boot_abort(exit_status, message);
}

/* A signal handler that calls exit may have interrupted this very thread inside the engine. A lock
 * does not record its holder, but no other thread keeps one for long. */
static bool interrupted_in_engine(void)
{
    uint64_t deadline = ph_now() + (exit_status ? 2 : 20) * PH_SECOND;
    for (const struct ph_port *port = ph_ports; port < ph_ports + PH_PORTS; port++) {
        for (struct ph_backoff backoff = {}; ph_lock_is_taken(&port->lock); ph_backoff(&backoff)) {
            if (ph_now() > deadline)
                return true;
        }
    }
    return false;
}

/* A destructor, so that the program's own exit handlers and static objects can still call us. */
[[gnu::destructor]] static void stop(void)
{
    if (started_in != getpid() || atomic_exchange(&stopped, true))
        return;
    if (interrupted_in_engine()) {
        report_failure();
        _exit(exit_status);
    }
    if (exit_hook)
        exit_hook(exit_status);
    bool orderly = exit_status == 0 || users == 0;
    if (orderly) {
        announce(PH_ENGINE_EXITING, nullptr);
        ph_engine_drain();
    }
    ph_helper_stop();
    for (struct ph_port *port = ph_ports; port < ph_ports + PH_PORTS; port++) {
        if (!port->backend)
            continue;
        ph_lock(&port->lock); /* for good: other threads may still be polling */
        if (orderly && !port->backend->local)
            say_goodbye(port);
        port->backend->ops->close(port->backend);
    }
    if (orderly)
        ph_boot_stop();
    else
        report_failure();
}

static void note_exit_status(int status, void *)
{
    exit_status = status;
}

static enum ph_crowding measure_crowding(size_t cpus)
{
    size_t pes = ph_job.host_size;
    size_t quota = ph_cpu_quota();
    if (pes > quota && quota < cpus)
        return PH_RATIONED;
    return pes > cpus ? PH_CROWDED : PH_ROOMY;
}

static bool start(const struct ph_exchange *exchange, const struct ph_settings *settings,
                  struct ph_error *error)
{
    if (!ph_boot_start(exchange, settings, error))
        return false;
    if (ph_job.rank == 0)
        ph_settings_warn_unknown(PH_ENGINE, false);
    struct ph_card card = {.secret = ph_random(), .job_id = ph_random()};
    if (ph_job.node_size < ph_job.size) {
        struct ph_backend *network = ph_backend_load(settings, stop, error);
        if (!network) /* The other PEs would wait for this one. */
            ph_fatal(PH_ENGINE, "%s", error->text);
        card.address = network->address;
        ph_link_set_secret(card.secret);
        ph_port_open(&ph_ports[PH_NETWORK_PORT], network);
    }
    if (ph_job.node_rank == 0)
        card.node_socket = ph_segment_listen();
    ph_boot_publish(PH_TOPIC_CARD, &card, sizeof card);
    if (ph_job.node_rank != 0)
        ph_boot_fetch(PH_TOPIC_CARD, ph_job.node_ranks[0], &card, sizeof card);
    ph_segment_connect(card.node_socket);
    ph_port_open(&ph_ports[PH_NODE_PORT], ph_shm_open());

    size_t cpus = ph_job.node_size == ph_job.host_size ? ph_commons_cpu_count() : get_nprocs();
    ph_backoff_configure(measure_crowding(cpus));
    ph_watch_set_timeout(settings->timeout);
    ph_helper_start(ph_job.host_size / ph_max(cpus, 1));
    on_exit(note_exit_status, nullptr);
    started_in = getpid();
    announce(PH_ENGINE_STARTED, settings);
    return true;
}

bool ph_engine_acquire(const struct ph_exchange *exchange, const struct ph_settings *settings,
                       struct ph_error *error)
{
    pthread_mutex_lock(&life_lock);
    bool restarted = ph_ports[PH_NODE_PORT].backend != nullptr;
    bool running = restarted || start(exchange, settings, error);
    if (running && users++ == 0 && restarted) {
        ph_boot_report_finalized(false);
        announce(PH_ENGINE_RESUMED, nullptr);
    }
    pthread_mutex_unlock(&life_lock);
    return running;
}

void ph_engine_release(void)
{
    if (users == 1)
        announce(PH_ENGINE_PAUSING, nullptr);
    ph_engine_drain();
    pthread_mutex_lock(&life_lock);
    if (--users == 0)
        ph_boot_report_finalized(true);
    pthread_mutex_unlock(&life_lock);
}

void ph_engine_at_exit(void (*hook)(int status))
{
    exit_hook = hook;
}

void ph_engine_follow(void (*follower)(enum ph_engine_event, const struct ph_settings *))
{
    follow = follower;
}

bool ph_engine_is_inherited(void)
{
    return started_in && started_in != getpid();
}

uint64_t ph_engine_job_id(void)
{
    struct ph_card card;
    ph_boot_fetch(PH_TOPIC_CARD, 0, &card, sizeof card);
    return card.job_id;
}

const char *ph_engine_network(void)
{
    const struct ph_backend *network = ph_ports[PH_NETWORK_PORT].backend;
    return network ? network->description : nullptr;
}

const char *ph_engine_device(void)
{
    const struct ph_backend *network = ph_ports[PH_NETWORK_PORT].backend;
    return !network ? nullptr : *network->device ? network->device : network->description;
}
