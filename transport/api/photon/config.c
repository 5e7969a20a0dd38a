#include "transport/api/photon/config.h"

#include "transport/api/photon/state.h"
#include "transport/backend/backend.h"

#include <arpa/inet.h>
#include <limits.h>
#include <net/if.h>
#include <string.h>
#include <strings.h>

enum { SMALLEST_ID_LIMIT = 8, USUAL_PACKING_LIMIT = 128, USUAL_REQUEST_LIMIT = 1 << 20 };

int _photon_spsize = USUAL_PACKING_LIMIT;
int _photon_idsize = SMALLEST_ID_LIMIT;

static bool is_given(const char *text)
{
    return text && *text;
}

bool config_check(const struct photon_config_t *config, photon_addr *group_prefix,
                  struct ph_error *error)
{
    int exchange = config->meta_exch;
    if (exchange < 0 || exchange > PHOTON_EXCH_EXTERNAL || exchange & (exchange - 1))
        return ph_fail(error, "meta_exch is %d; set it to a PHOTON_EXCH_ constant", exchange);
    if (exchange == PHOTON_EXCH_EXTERNAL && (!config->exch.allgather || !config->exch.barrier))
        return ph_fail(error,
                       "PHOTON_EXCH_EXTERNAL needs exch.allgather and exch.barrier; set both");
    if (config->nproc > 0 && (config->address < 0 || config->address >= config->nproc))
        return ph_fail(error, "address is %d and nproc %d; set address to this process's rank",
                       config->address, config->nproc);
    if ((unsigned)config->backend >= PHOTON_BACKEND_MAX)
        return ph_fail(error, "backend is %d; set it to a PHOTON_BACKEND_ constant",
                       config->backend);
    if ((unsigned)config->attr.comp_order > PHOTON_ORDER_STRICT)
        return ph_fail(error, "attr.comp_order is %d; set it to a PHOTON_ORDER_ constant",
                       config->attr.comp_order);
    int forwarders = config->forwarder.use_forwarder;
    if (forwarders > PH_MAX_GUESTS || (forwarders > 0 && !config->forwarder.forwarder_eids))
        return ph_fail(error,
                       "forwarder.use_forwarder is %d; list that many \"host/port\" in "
                       "forwarder.forwarder_eids, up to %d",
                       forwarders, PH_MAX_GUESTS);
    const char *prefix = "ff0e::ffff:0:0";
    if (config->ibv.use_ud > 0 && is_given(config->ibv.ud_gid_prefix))
        prefix = config->ibv.ud_gid_prefix;
    if (inet_pton(AF_INET6, prefix, group_prefix->raw) != 1)
        return ph_fail(error, "ibv.ud_gid_prefix is '%s'; write it as an IPv6 address", prefix);
    return true;
}

void config_apply(const struct photon_config_t *config)
{
    int ids = config->cap.max_cid_size;
    int packing = config->cap.small_pwc_size;
    int requests = config->cap.max_rd;
    api.id_limit = _photon_idsize = ids > SMALLEST_ID_LIMIT ? ids : SMALLEST_ID_LIMIT;
    api.packing_limit = packing < 0 ? USUAL_PACKING_LIMIT : packing;
    _photon_spsize = (int)ph_max(api.packing_limit, USUAL_PACKING_LIMIT);
    api.request_limit = requests < 0 ? USUAL_REQUEST_LIMIT : requests ? requests : INT_MAX;
    api.strict = config->attr.comp_order != PHOTON_ORDER_NONE;
}

static bool is_interface(const char *name)
{
    return is_given(name) && if_nametoindex(name);
}

const char *config_interface(const struct photon_config_t *config)
{
    const char *names[] = {config->fi.eth_dev, config->ibv.eth_dev};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (is_interface(names[i]))
            return names[i];
    }
    return nullptr;
}

static void set(ph_setting_text setting, const char *text)
{
    snprintf(setting, sizeof(ph_setting_text), "%s", text ? text : "");
}

/* These matter wherever verbs ends up in use. The environment's own values come first. */
static void configure_verbs(const struct photon_config_t *config, struct ph_settings *settings)
{
    if (!*settings->ib_devices)
        set(settings->ib_devices, config->ibv.ib_dev);
    bool insists = config->backend == PHOTON_BACKEND_VERBS;
    if (!*settings->ib_cm_interface && (insists || is_interface(config->ibv.eth_dev)))
        set(settings->ib_cm_interface, config->ibv.eth_dev);
    if (settings->ib_receive_queues <= 1)
        settings->ib_receive_queues = config->ibv.num_srq > 1 ? config->ibv.num_srq : 1;
    settings->ib_cm |= config->ibv.use_cma > 0;
}

static bool choose_verbs(struct ph_settings *wish, struct ph_error *error)
{
    struct ph_error cause;
    set(wish->backend, "verbs");
    return ph_backend_check(wish, &cause) ||
           ph_fail(error,
                   "PHOTON_BACKEND_VERBS finds no active RDMA device that matches '%s' (check "
                   "ibv.ib_dev, or use PHOTON_BACKEND_DEFAULT): %s",
                   *wish->ib_devices ? wish->ib_devices : "any", cause.text);
}

static bool choose_cray(struct ph_settings *wish, struct ph_error *error)
{
    set(wish->backend, "fi");
    set(wish->provider, "cxi");
    if (ph_backend_check(wish, error))
        return true;
    set(wish->provider, "gni");
    return ph_backend_check(wish, error) ||
           ph_fail(error,
                   "PHOTON_BACKEND_UGNI needs libfabric's gni or cxi provider, and this host "
                   "has neither; use PHOTON_BACKEND_DEFAULT");
}

/* Programs say "sockets" for whatever works. */
static bool names_provider(const struct photon_config_t *config)
{
    return is_given(config->fi.provider) && strcasecmp(config->fi.provider, "sockets") != 0;
}

static bool choose_fabric(const struct photon_config_t *config, struct ph_settings *wish,
                          struct ph_error *error)
{
    set(wish->backend, "fi");
    set(wish->provider, names_provider(config) ? config->fi.provider : "");
    set(wish->interface,
        is_given(config->fi.domain) ? config->fi.domain : config_interface(config));
    set(wish->fabric_node, config->fi.node);
    set(wish->fabric_service, config->fi.service);
    return ph_backend_check(wish, error);
}

/* Loads nothing unless the program has named something, since most jobs need no network. */
static void choose_any(const struct photon_config_t *config, struct ph_settings *wish)
{
    struct ph_error passed_over;
    struct ph_settings tried = *wish;
    bool particular = names_provider(config) || is_given(config->fi.domain) ||
                      is_given(config->fi.node) || is_given(config->fi.service);
    if (particular && choose_fabric(config, &tried, &passed_over)) {
        *wish = tried;
    } else if (config_interface(config)) {
        /* An interface can exist and be of no use: down, or only an alias. */
        tried = *wish;
        set(tried.backend, "tcp");
        set(tried.interface, config_interface(config));
        if (ph_backend_check(&tried, &passed_over))
            set(wish->interface, tried.interface);
    }
}

static bool choose(const struct photon_config_t *config, struct ph_settings *wish,
                   struct ph_error *error)
{
    switch (config->backend) {
    case PHOTON_BACKEND_VERBS:
        return choose_verbs(wish, error);
    case PHOTON_BACKEND_UGNI:
        return choose_cray(wish, error);
    case PHOTON_BACKEND_FI:
        return choose_fabric(config, wish, error);
    default:
        choose_any(config, wish);
        return true;
    }
}

bool config_settings(const struct photon_config_t *config, struct ph_settings *settings,
                     struct ph_error *error)
{
    if (!ph_settings_read(settings, error))
        return false;
    configure_verbs(config, settings);
    struct ph_settings wish = *settings;
    *wish.provider = *wish.interface = '\0';
    if (!choose(config, &wish, error))
        return false;
    /* A network named in the environment replaces the program's as a whole. */
    if (strcasecmp(settings->backend, "auto") != 0 || *settings->provider)
        return true;
    if (*settings->interface)
        set(wish.interface, settings->interface);
    *settings = wish;
    return true;
}
