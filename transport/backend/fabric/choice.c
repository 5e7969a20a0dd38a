/* Lists the providers and devices that libfabric has for this job, and picks one. */
#include "transport/backend/fabric/fabric.h"
#include "transport/backend/offers.h"
#include "transport/base/leaks.h"
#include "transport/boot/boot.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Fastest first. Any other provider comes after these, and "net" is what 1.17 calls the new tcp. */
static const char *const preferred[] = {"cxi",  "efa",           "gni", "opx",
                                        "psm2", "verbs;ofi_rxm", "net", "tcp"};
enum { OTHER_PROVIDER = sizeof preferred / sizeof *preferred, FIRST_TCP = OTHER_PROVIDER - 2 };

static bool is_tcp(const char *provider)
{
    return strcmp(provider, FI_VERSION_LT(fi_version(), FI_VERSION(1, 18)) ? "net" : "tcp") == 0;
}

static bool is_usable(const struct fi_info *info)
{
    const char *provider = info->fabric_attr->prov_name;
    /* Its max_msg_size is that of transfers; its messages hold one packet. */
    if (info->fabric_attr->name && strcmp(info->fabric_attr->name, "efa-direct") == 0)
        return false;
    return info->ep_attr->type == (is_tcp(provider) ? FI_EP_MSG : FI_EP_RDM) &&
           info->ep_attr->max_msg_size >= FABRIC_MAX_MESSAGE;
}

static bool is_named(const char *provider, const char *wanted)
{
    if (strcasecmp(wanted, "tcp") == 0 || strcasecmp(wanted, "net") == 0)
        return is_tcp(provider);
    size_t length = strlen(wanted);
    return strncasecmp(provider, wanted, length) == 0 &&
           (!provider[length] || strcmp(provider + length, ";ofi_rxm") == 0 ||
            strcmp(provider, "udp;ofi_rxd") == 0);
}

static void describe(struct ph_candidate *candidate, struct fi_info *info,
                     const struct ifaddrs *interfaces)
{
    *candidate = (struct ph_candidate){.details = info};
    snprintf(candidate->offer.provider, sizeof candidate->offer.provider, "%s",
             info->fabric_attr->prov_name);
    while (candidate->preference < OTHER_PROVIDER &&
           strcmp(preferred[candidate->preference], candidate->offer.provider) != 0)
        candidate->preference++;
    snprintf(candidate->device, sizeof candidate->device, "%s", info->domain_attr->name);
    if (info->nic && info->nic->bus_attr && info->nic->bus_attr->bus_type == FI_BUS_PCI) {
        const struct fi_pci_attr *pci = &info->nic->bus_attr->attr.pci;
        snprintf(candidate->device, sizeof candidate->device, "%04x:%02x:%02x.%x", pci->domain_id,
                 pci->bus_id, pci->device_id, pci->function_id);
    }
    if (info->addr_format == FI_SOCKADDR || info->addr_format == FI_SOCKADDR_IN ||
        info->addr_format == FI_SOCKADDR_IN6)
        ph_candidate_locate(candidate, info->src_addr, interfaces);
}

static const char *domain_of(const struct ph_candidate *candidate)
{
    return ((const struct fi_info *)candidate->details)->domain_attr->name;
}

/* A job on one host stays on loopback, unless the user has named an interface or a provider that
 * has none. */
static bool is_allowed(const struct ph_candidate *candidate, const struct ph_settings *settings)
{
    const char *provider = candidate->offer.provider;
    bool one_host = ph_job.host_count == 1;
    if (*settings->provider && !is_named(provider, settings->provider))
        return false;
    bool is_verbs = strncmp(provider, "verbs", 5) == 0;
    if (IN6_IS_ADDR_LINKLOCAL(&candidate->offer.address) ||
        (is_verbs && settings->fabric_shuns_verbs) ||
        (candidate->preference >= FIRST_TCP && settings->fabric_shuns_tcp))
        return false;
    if (*settings->interface)
        return strcasecmp(candidate->interface, settings->interface) == 0 ||
               strcasecmp(domain_of(candidate), settings->interface) == 0;
    if (*settings->fabric_node ||
        !ph_job.size) /* The address is chosen, or nothing is known yet. */
        return true;
    bool has_loopback = ph_offer_uses_ip(&candidate->offer) && !is_verbs;
    return candidate->loopback == one_host || (one_host && *settings->provider && !has_loopback);
}

/* libfabric reads these once, at its first call. */
static void choose_safe_defaults(void)
{
    /* Its cache keeps a closed key alive, and sees only the remappings that go through the C
     * library. cxi caches no keys, and needs the cache for speed. */
    if (access("/sys/class/cxi", F_OK) != 0)
        setenv("FI_MR_CACHE_MAX_COUNT", "0", 0);
    /* Before Linux 5.12, a fork could otherwise take a pinned page away from the parent. */
    setenv("RDMAV_FORK_SAFE", "1", 0);
    /* With receives for each connection, rxm crashes if a message arrives as one closes, from
     * either end: it posts the buffer again on the endpoint that it has just freed. Sharing them
     * also pins 2 MiB in all, not for each peer. */
    setenv("FI_OFI_RXM_USE_SRX", "1", 0);
    setenv("FI_OFI_RXM_MSG_RX_SIZE", "128", 0);
}

static struct fi_info *ask_once(const struct ph_settings *settings)
{
    PH_LEAKS_EXCUSED();
    struct fi_info *hints = fi_allocinfo();
    struct fi_info *found = nullptr;
    if (!hints)
        return nullptr;
    hints->caps = FI_MSG | FI_RMA | (ph_job.host_count > 1 ? FI_REMOTE_COMM : 0);
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    const char *node = *settings->fabric_node ? settings->fabric_node : nullptr;
    const char *service = *settings->fabric_service ? settings->fabric_service : nullptr;
    fi_getinfo(FI_VERSION(1, 17), node, service, node || service ? FI_SOURCE : 0, hints, &found);
    fi_freeinfo(hints);
    return found;
}

static bool includes(const struct fi_info *all, const char *provider)
{
    while (all && !(is_usable(all) && is_named(all->fabric_attr->prov_name, provider)))
        all = all->next;
    return all;
}

static struct fi_info *ask_libfabric(const struct ph_settings *settings)
{
    choose_safe_defaults();
    struct fi_info *all = ask_once(settings);
    if (!is_named("verbs;ofi_rxm", settings->provider) || includes(all, settings->provider))
        return all;
    /* Some devices, iWARP's above all, have no shared receive queues. */
    fi_freeinfo(all);
    setenv("FI_OFI_RXM_USE_SRX", "0", 1);
    return ask_once(settings);
}

static const char *provider_of(const struct fi_info *info)
{
    return is_tcp(info->fabric_attr->prov_name) ? "tcp" : info->fabric_attr->prov_name;
}

void fabric_describe(const struct fi_info *info, struct ph_backend *backend)
{
    snprintf(backend->device, sizeof backend->device, "%s", info->domain_attr->name);
    snprintf(backend->description, sizeof backend->description, "libfabric %s on %s",
             provider_of(info), info->domain_attr->name);
}

static void explain_absence(const struct fi_info *all, const struct ph_settings *settings,
                            struct ph_error *error)
{
    char providers[160] = "";
    char interfaces[160] = "";
    for (; all; all = all->next) {
        if (!is_usable(all))
            continue;
        ph_mention_once(providers, sizeof providers, provider_of(all));
        ph_mention_once(interfaces, sizeof interfaces, all->domain_attr->name);
    }
    ph_fail(error,
            "libfabric has no provider '%s' on interface '%s' for this job; set "
            "PHOTON_FI_PROVIDER to one of%s and PHOTON_INTERFACE to one of%s or unset them",
            *settings->provider ? settings->provider : "any",
            *settings->interface ? settings->interface : "any", *providers ? providers : " (none),",
            *interfaces ? interfaces : " (none),");
}

/* An empty list comes with its explanation. */
static struct ph_candidates list_candidates(struct fi_info *all, const struct ph_settings *settings,
                                            struct ph_error *error)
{
    struct ph_candidates candidates = {};
    struct ifaddrs *interfaces = nullptr;
    getifaddrs(&interfaces);
    for (struct fi_info *info = all; info; info = info->next) {
        if (!is_usable(info))
            continue;
        struct ph_candidate candidate;
        describe(&candidate, info, interfaces);
        if (is_allowed(&candidate, settings))
            ph_candidates_add(&candidates, &candidate);
    }
    if (interfaces)
        freeifaddrs(interfaces);
    if (!candidates.count)
        explain_absence(all, settings, error);
    return candidates;
}

bool ph_module_check(const struct ph_settings *settings, struct ph_error *error)
{
    struct fi_info *all = ask_libfabric(settings);
    struct ph_candidates candidates = list_candidates(all, settings, error);
    free(candidates.list);
    fi_freeinfo(all);
    return candidates.count > 0;
}

void ph_module_list(FILE *out)
{
    static const struct ph_settings anything;
    struct fi_info *all = ask_libfabric(&anything);
    struct ph_candidates candidates = list_candidates(all, &anything, &(struct ph_error){});
    fprintf(out, "    libfabric %u.%u%s\n", FI_MAJOR(fi_version()), FI_MINOR(fi_version()),
            candidates.count ? "" : ", with no usable provider");
    for (int i = 0; i < candidates.count; i++) {
        const struct ph_candidate *candidate = &candidates.list[i];
        ph_offer_print(out, &candidate->offer, provider_of(candidate->details),
                       domain_of(candidate));
    }
    free(candidates.list);
    fi_freeinfo(all);
}

static struct fi_info *choose(const struct ph_settings *settings, bool hosts_are_alike,
                              struct ph_error *error)
{
    struct fi_info *all = ask_libfabric(settings);
    struct ph_candidates candidates = list_candidates(all, settings, error);
    const struct ph_candidate *choice =
        candidates.count ? ph_candidates_choose(&candidates, hosts_are_alike) : nullptr;
    if (candidates.count && !choice)
        ph_fail(error,
                "the hosts have no libfabric provider and network in common (the best here is "
                "%s on %s); set PHOTON_FI_PROVIDER and PHOTON_INTERFACE to ones that all have",
                candidates.list->offer.provider, domain_of(candidates.list));
    struct fi_info *info = choice ? fi_dupinfo(choice->details) : nullptr;
    free(candidates.list);
    fi_freeinfo(all);
    return info;
}

struct fi_info *fabric_choose(const struct ph_settings *settings, struct ph_error *error)
{
    return choose(settings, ph_job.host_count == 1, error);
}

struct ph_backend *ph_module_rehearse(const struct ph_settings *settings, struct ph_error *error)
{
    static struct ph_backend result;
    struct fi_info *info = choose(settings, true, error);
    if (!info)
        return nullptr;
    fabric_describe(info, &result);
    fi_freeinfo(info);
    return &result;
}
