/* Picks the provider and interface. Every PE lists what it has; all then apply one rule to the
 * lists of two PEs on different hosts, so they agree without gathering everyone's. */
#include "transport/backend/fabric/fabric.h"
#include "transport/base/arithmetic.h"
#include "transport/base/system.h"
#include "transport/base/topology.h"
#include "transport/boot/boot.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_OFFERS = 32, NAME_SIZE = 32 };

/* IPv4 addresses are kept in their IPv6-mapped form. */
struct offer {
    char provider[NAME_SIZE];
    struct in6_addr address, mask; /* zeros if the provider does not use IP */
};

struct offers {
    int count;
    struct offer offers[MAX_OFFERS];
};

struct candidate {
    struct offer offer;
    struct fi_info *info;
    int preference;
    long speed;
    bool loopback;
    char interface[IF_NAMESIZE];
    char device[64];
};

/* Fastest first. Any other provider comes after these, and "net" is what 1.17 calls the new tcp. */
static const char *const preferred[] = {"cxi",  "efa",           "gni", "opx",
                                        "psm2", "verbs;ofi_rxm", "net", "tcp"};
enum { OTHER_PROVIDER = sizeof preferred / sizeof *preferred };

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

static struct in6_addr address_of(const struct sockaddr *address)
{
    struct in6_addr result = {0};
    if (address && address->sa_family == AF_INET6)
        result = ((const struct sockaddr_in6 *)address)->sin6_addr;
    if (address && address->sa_family == AF_INET) {
        result.s6_addr32[2] = htonl(0xffff);
        result.s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
    }
    return result;
}

static long link_speed(const char *interface)
{
    char text[64];
    snprintf(text, sizeof text, "/sys/class/net/%s/speed", interface);
    return ph_number_in_file(text);
}

static void describe(struct candidate *candidate, struct fi_info *info,
                     const struct ifaddrs *interfaces)
{
    *candidate = (struct candidate){.info = info};
    snprintf(candidate->offer.provider, NAME_SIZE, "%s", info->fabric_attr->prov_name);
    while (candidate->preference < OTHER_PROVIDER &&
           strcmp(preferred[candidate->preference], candidate->offer.provider) != 0)
        candidate->preference++;
    snprintf(candidate->device, sizeof candidate->device, "%s", info->domain_attr->name);
    if (info->nic && info->nic->bus_attr && info->nic->bus_attr->bus_type == FI_BUS_PCI) {
        const struct fi_pci_attr *pci = &info->nic->bus_attr->attr.pci;
        snprintf(candidate->device, sizeof candidate->device, "%04x:%02x:%02x.%x", pci->domain_id,
                 pci->bus_id, pci->device_id, pci->function_id);
    }
    if (info->addr_format != FI_SOCKADDR && info->addr_format != FI_SOCKADDR_IN &&
        info->addr_format != FI_SOCKADDR_IN6)
        return;
    candidate->offer.address = address_of(info->src_addr);
    for (; interfaces; interfaces = interfaces->ifa_next) {
        struct in6_addr address = address_of(interfaces->ifa_addr);
        if (IN6_IS_ADDR_UNSPECIFIED(&address) ||
            !IN6_ARE_ADDR_EQUAL(&address, &candidate->offer.address))
            continue;
        candidate->offer.mask = address_of(interfaces->ifa_netmask);
        candidate->loopback = interfaces->ifa_flags & IFF_LOOPBACK;
        candidate->speed = link_speed(interfaces->ifa_name);
        snprintf(candidate->interface, IF_NAMESIZE, "%s", interfaces->ifa_name);
    }
}

static bool uses_ip(const struct offer *offer)
{
    return !IN6_IS_ADDR_UNSPECIFIED(&offer->address);
}

/* A job on one host stays on loopback, unless the user has named an interface or a provider that
 * has none. */
static bool is_allowed(const struct candidate *candidate, const struct ph_settings *settings)
{
    const char *provider = candidate->offer.provider;
    bool one_host = ph_job.host_count == 1;
    if (*settings->provider && !is_named(provider, settings->provider))
        return false;
    bool is_verbs = strncmp(provider, "verbs", 5) == 0;
    if (IN6_IS_ADDR_LINKLOCAL(&candidate->offer.address) ||
        (is_verbs && settings->fabric_shuns_verbs))
        return false;
    if (*settings->interface)
        return strcasecmp(candidate->interface, settings->interface) == 0 ||
               strcasecmp(candidate->info->domain_attr->name, settings->interface) == 0;
    if (*settings->fabric_node ||
        !ph_job.size) /* The address is chosen, or nothing is known yet. */
        return true;
    bool has_loopback = uses_ip(&candidate->offer) && !is_verbs;
    return candidate->loopback == one_host || (one_host && *settings->provider && !has_loopback);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->preference != b->preference)
        return a->preference - b->preference;
    if (a->speed != b->speed)
        return a->speed > b->speed ? -1 : 1;
    int order = IN6_IS_ADDR_V4MAPPED(&b->offer.address) - IN6_IS_ADDR_V4MAPPED(&a->offer.address);
    order = order ? order : -memcmp(a->offer.provider, b->offer.provider, NAME_SIZE);
    return order ? order : memcmp(&a->offer, &b->offer, sizeof a->offer);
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

static struct fi_info *ask_libfabric(const struct ph_settings *settings)
{
    choose_safe_defaults();
    struct fi_info *hints = fi_allocinfo();
    struct fi_info *found = NULL;
    if (!hints)
        return NULL;
    hints->caps = FI_MSG | FI_RMA | (ph_job.host_count > 1 ? FI_REMOTE_COMM : 0);
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    const char *node = *settings->fabric_node ? settings->fabric_node : NULL;
    const char *service = *settings->fabric_service ? settings->fabric_service : NULL;
    fi_getinfo(FI_VERSION(1, 17), node, service, node || service ? FI_SOURCE : 0, hints, &found);
    fi_freeinfo(hints);
    return found;
}

static const char *provider_of(const struct fi_info *info)
{
    return is_tcp(info->fabric_attr->prov_name) ? "tcp" : info->fabric_attr->prov_name;
}

void fabric_describe(const struct fi_info *info, struct ph_backend *backend)
{
    snprintf(backend->description, sizeof backend->description, "libfabric %s on %s",
             provider_of(info), info->domain_attr->name);
}

static void append_once(char *list, size_t size, const char *item)
{
    char entry[128];
    snprintf(entry, sizeof entry, " %s,", item);
    if (!strstr(list, entry))
        snprintf(list + strlen(list), size - strlen(list), "%s", entry);
}

static void explain_absence(const struct fi_info *all, const struct ph_settings *settings,
                            struct ph_error *error)
{
    char providers[160] = "";
    char interfaces[160] = "";
    for (; all; all = all->next) {
        if (!is_usable(all))
            continue;
        append_once(providers, sizeof providers, provider_of(all));
        append_once(interfaces, sizeof interfaces, all->domain_attr->name);
    }
    ph_fail(error,
            "libfabric has no provider '%s' on interface '%s' for this job; set "
            "PHOTON_FI_PROVIDER to one of%s and PHOTON_INTERFACE to one of%s or unset them",
            *settings->provider ? settings->provider : "any",
            *settings->interface ? settings->interface : "any", *providers ? providers : " (none),",
            *interfaces ? interfaces : " (none),");
}

/* Best first, and each offer and device once. */
static int list_candidates(struct fi_info *all, const struct ph_settings *settings,
                           struct candidate **list)
{
    struct ifaddrs *interfaces = NULL;
    getifaddrs(&interfaces);
    int count = 0;
    for (struct fi_info *info = all; info; info = info->next) {
        if (!is_usable(info))
            continue;
        *list = ph_realloc(*list, (count + 1) * sizeof **list);
        struct candidate *added = &(*list)[count];
        describe(added, info, interfaces);
        bool wanted = is_allowed(added, settings);
        for (const struct candidate *other = *list; wanted && other < added; other++)
            wanted =
                compare_candidates(other, added) != 0 || strcmp(other->device, added->device) != 0;
        count += wanted;
    }
    if (interfaces)
        freeifaddrs(interfaces);
    if (count)
        qsort(*list, count, sizeof **list, compare_candidates);
    return count;
}

static bool same_provider(const struct offer *a, const struct offer *b)
{
    return strcmp(a->provider, b->provider) == 0;
}

static bool same_network(const struct offer *a, const struct offer *b)
{
    bool same = same_provider(a, b);
    for (int i = 0; i < 4; i++)
        same &= !((a->address.s6_addr32[i] ^ b->address.s6_addr32[i]) & a->mask.s6_addr32[i]);
    return same;
}

static bool same_address(const struct offer *a, const struct offer *b)
{
    return uses_ip(a) && IN6_ARE_ADDR_EQUAL(&a->address, &b->address);
}

static bool has(const struct offers *list, const struct offer *offer,
                bool (*matches)(const struct offer *, const struct offer *))
{
    for (int i = 0; i < list->count; i++) {
        if (matches(offer, &list->offers[i]))
            return true;
    }
    return false;
}

/* The first offer of one host that the other can match. An address that both hosts have is that of
 * a private bridge, such as Docker's, and leads nowhere. */
static const struct offer *common_offer(const struct offers *one, const struct offers *other,
                                        bool (*matches)(const struct offer *, const struct offer *))
{
    for (const struct offer *offer = one->offers; offer < one->offers + one->count; offer++) {
        if (has(other, offer, matches) && !has(other, offer, same_address))
            return offer;
    }
    return NULL;
}

/* The address that the routing table would send from. Connecting a UDP socket sends nothing. */
static struct in6_addr source_towards(struct in6_addr destination)
{
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = 1, .sin6_addr = destination};
    struct sockaddr_in four = {
        .sin_family = AF_INET, .sin_port = 1, .sin_addr.s_addr = destination.s6_addr32[3]};
    bool is_four = IN6_IS_ADDR_V4MAPPED(&destination);
    struct sockaddr *address = is_four ? (struct sockaddr *)&four : (struct sockaddr *)&six;
    socklen_t length = is_four ? sizeof four : sizeof six;
    int probe = socket(address->sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool routed = probe >= 0 && connect(probe, address, length) == 0 &&
                  getsockname(probe, address, &length) == 0;
    if (probe >= 0)
        close(probe);
    return address_of(routed ? address : NULL);
}

static bool same_offer(const struct offer *a, const struct offer *b)
{
    return same_provider(a, b) && same_address(a, b);
}

static const struct candidate *nearest(const struct candidate *list, int count,
                                       const struct offer *wanted,
                                       bool (*matches)(const struct offer *, const struct offer *))
{
    const char *devices[MAX_OFFERS];
    const struct candidate *matching[MAX_OFFERS];
    size_t found = 0;
    for (int i = 0; wanted && i < count && found < MAX_OFFERS; i++) {
        if (matches(wanted, &list[i].offer)) {
            devices[found] = list[i].device;
            matching[found++] = &list[i];
        }
    }
    return found ? matching[ph_nearest_device(devices, found, ph_job.node_rank)] : NULL;
}

static const struct candidate *agree_across_hosts(const struct candidate *list, int count)
{
    struct offers first = {.count = (int)ph_min(count, MAX_OFFERS)};
    struct offers second;
    for (int i = 0; i < first.count; i++)
        first.offers[i] = list[i].offer;
    int other = 1;
    while (ph_job.host_leaders[other] == 0)
        other++;
    bool is_asked = ph_job.rank == 0 || ph_job.rank == other;
    ph_boot_publish(PH_TOPIC_INTERFACES, is_asked ? &first : NULL, sizeof first);
    ph_boot_fetch(PH_TOPIC_INTERFACES, 0, &first, sizeof first);
    ph_boot_fetch(PH_TOPIC_INTERFACES, other, &second, sizeof second);

    const struct offer *shared = common_offer(&first, &second, same_network);
    const struct candidate *choice = nearest(list, count, shared, same_network);
    if (choice)
        return choice;
    /* This host is behind a router. */
    const struct offer *agreed = shared ? shared : common_offer(&first, &second, same_provider);
    if (!agreed)
        return NULL;
    const struct offer *far = ph_job.host_leaders[ph_job.rank] == 0
                                  ? common_offer(&second, &first, same_provider)
                                  : agreed;
    struct offer routed = *agreed;
    routed.address = source_towards(far ? far->address : agreed->address);
    choice = nearest(list, count, &routed, same_offer);
    return choice ? choice : nearest(list, count, agreed, same_provider);
}

bool ph_module_check(const struct ph_settings *settings, struct ph_error *error)
{
    struct fi_info *all = ask_libfabric(settings);
    struct candidate *list = NULL;
    int count = list_candidates(all, settings, &list);
    if (!count)
        explain_absence(all, settings, error);
    free(list);
    fi_freeinfo(all);
    return count > 0;
}

void ph_module_list(FILE *out)
{
    static const struct ph_settings anything;
    struct fi_info *all = ask_libfabric(&anything);
    struct candidate *list = NULL;
    int count = list_candidates(all, &anything, &list);
    fprintf(out, "    libfabric %u.%u%s\n", FI_MAJOR(fi_version()), FI_MINOR(fi_version()),
            count ? "" : ", with no usable provider");
    for (int i = 0; i < count; i++) {
        const struct in6_addr *address = &list[i].offer.address;
        bool is_four = IN6_IS_ADDR_V4MAPPED(address);
        char text[INET6_ADDRSTRLEN] = "";
        if (uses_ip(&list[i].offer))
            inet_ntop(is_four ? AF_INET : AF_INET6, &address->s6_addr[is_four ? 12 : 0], text,
                      sizeof text);
        fprintf(out, "    %s on %s%s%s\n", provider_of(list[i].info),
                list[i].info->domain_attr->name, *text ? ", " : "", text);
    }
    free(list);
    fi_freeinfo(all);
}

static struct fi_info *choose(const struct ph_settings *settings, bool hosts_are_alike,
                              struct ph_error *error)
{
    struct fi_info *all = ask_libfabric(settings);
    struct candidate *list = NULL;
    int count = list_candidates(all, settings, &list);
    const struct candidate *choice = NULL;
    if (!count)
        explain_absence(all, settings, error);
    else if (hosts_are_alike)
        choice = nearest(list, count, &list->offer, same_network);
    else if (!(choice = agree_across_hosts(list, count)))
        ph_fail(error,
                "the hosts have no libfabric provider and network in common (the best here is "
                "%s on %s); set PHOTON_FI_PROVIDER and PHOTON_INTERFACE to ones that all have",
                list->offer.provider, list->info->domain_attr->name);
    struct fi_info *info = choice ? fi_dupinfo(choice->info) : NULL;
    free(list);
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
        return NULL;
    fabric_describe(info, &result);
    fi_freeinfo(info);
    return &result;
}
