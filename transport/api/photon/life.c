/* Starting and stopping. */
#include "transport/api/forwarding.h"
#include "transport/api/photon/buffers.h"
#include "transport/api/photon/communicators.h"
#include "transport/api/photon/config.h"
#include "transport/api/photon/datagram.h"
#include "transport/api/photon/device.h"
#include "transport/api/photon/rendezvous.h"
#include "transport/api/photon/requests.h"
#include "transport/api/photon/wire.h"
#include "transport/collective/deferred.h"

#include <string.h>
#include <time.h>

static bool join_job(const struct photon_config_t *config, struct ph_error *error)
{
    struct ph_exchange exchange = {config->address, config->nproc, config->exch.allgather};
    bool external = config->meta_exch == PHOTON_EXCH_EXTERNAL && config->nproc > 0;
    struct ph_settings settings;
    if (!config_settings(config, &settings, error) ||
        !ph_engine_acquire(external ? &exchange : nullptr, &settings, error))
        return false;
    if (config->nproc > 0 && (config->nproc != ph_job.size || config->address != ph_job.rank)) {
        ph_engine_release();
        return ph_fail(error,
                       "address and nproc say rank %d of %d, but this is rank %d of %d; start the "
                       "job with a launcher that offers PMIx, or use PHOTON_EXCH_EXTERNAL",
                       config->address, config->nproc, ph_job.rank, ph_job.size);
    }
    if (api.context)
        return true;
    if (!(api.context = ph_context_create(true))) {
        ph_engine_release();
        return ph_fail(error, "all %d contexts are in use; destroy one", PH_MAX_CONTEXTS);
    }
    ph_context_admit_guests(api.context);
    return true;
}

/* After it, every rank is listening. */
static void synchronize(const char *call, const struct photon_config_t *config)
{
    if (config->meta_exch != PHOTON_EXCH_EXTERNAL)
        ph_barrier(communicator_of(PHOTON_COMM_WORLD)->group, call);
    else if (config->exch.barrier(nullptr) != 0)
        ph_fatal(call, "the caller's barrier failed");
}

static int gather_alone(void *, void *mine, void *all, int bytes)
{
    memcpy(all, mine, bytes);
    return 0;
}

static int meet_alone(void *)
{
    return 0;
}

/* A forwarder is a job of one, whatever launcher it was started under. */
static const struct photon_config_t forwarder_config = {
    .nproc = 1, .meta_exch = PHOTON_EXCH_EXTERNAL, .exch = {meet_alone, gather_alone}};

int photon_init(photonConfig cfg)
{
    if (api_running())
        return PHOTON_OK;
    if (!cfg)
        return REFUSE(__func__, "the configuration is NULL; pass one, even if it is zeroed");
    if (ph_engine_is_inherited())
        return REFUSE(__func__, "a forked child is no part of the job; call this in the parent");
    bool uses_forwarder = cfg->forwarder.use_forwarder > 0;
    api.is_forwarder = uses_forwarder && cfg->nproc > 0 && cfg->address >= cfg->nproc;
    api.guests = api.is_forwarder ? cfg->nproc : uses_forwarder ? cfg->forwarder.use_forwarder : 0;
    if (api.is_forwarder && api.guests > PH_MAX_GUESTS)
        return REFUSE(__func__, "nproc is %d; give a forwarder at most %d client slots", api.guests,
                      PH_MAX_GUESTS);
    struct photon_config_t alone = forwarder_config;
    cfg = api.is_forwarder ? &alone : cfg;
    struct ph_error error;
    photon_addr group_prefix;
    if (!config_check(cfg, &group_prefix, &error) || !join_job(cfg, &error))
        return REFUSE(__func__, "%s", error.text);
    PH_PROFILED(__func__);
    if (cfg->nproc <= 0) {
        cfg->address = ph_job.rank;
        cfg->nproc = ph_job.size;
    }

    config_apply(cfg);
    api.epoch++;
    api.regions = ph_region_slots();
    if (!api.unreleased) {
        api.unreleased = ph_alloc_zeroed(ph_job.size + PH_MAX_GUESTS, sizeof *api.unreleased);
        api.unprobed = ph_alloc_zeroed(ph_job.size, sizeof *api.unprobed);
    }
    device_open(config_interface(cfg));
    datagram_open(&group_prefix);
    communicators_open();
    wire_open();
    forwarder_set_slots(api.is_forwarder ? api.guests : 0);
    /* A rank that is turned away still meets the others, who would wait for it. */
    bool connected = api.is_forwarder || !uses_forwarder ||
                     forwarders_connect(api.guests, cfg->forwarder.forwarder_eids, &error);
    synchronize(__func__, cfg);
    atomic_store_explicit(&api.ranks, ph_job.size, memory_order_release);
    if (connected)
        return PHOTON_OK;
    photon_finalize();
    return REFUSE(__func__, "%s", error.text);
}

int photon_pwc_init(photonConfig)
{
    return api_check(__func__);
}

int photon_initialized(void)
{
    return api_running();
}

int photon_finalize(void)
{
    PH_PROFILED(__func__);
    int status = api_check(__func__);
    /* A forked child inherits exit handlers that may call this. */
    if (status || ph_engine_is_inherited())
        return status;
    /* The other members of a collective need this rank to take its steps. */
    for (struct ph_wait wait = {}; requests_await_collective();)
        ph_deferred_wait_step(&wait);
    bool written = forwarders_disconnect(__func__);
    forwarder_set_slots(0);
    api.ranks = 0;
    ph_engine_drain();
    wire_close();
    buffers_close();
    requests_release_all();
    events_clear();
    rendezvous_close();
    datagram_close();
    communicators_close();
    ph_engine_release();
    return written ? PHOTON_OK : PHOTON_ERROR;
}

/* No header declares it, but Photon's programs link against it. */
void photon_gettime_(double *seconds);
void photon_gettime_(double *seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *seconds = (double)now.tv_sec + (double)now.tv_nsec / PH_SECOND;
}
