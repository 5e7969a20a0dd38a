/* Picks the device, port and GID. The rule looks at this host only; hosts that are alike agree, and
 * the vote in vote.c finds those that do not. */
#include "transport/backend/verbs/verbs.h"
#include "transport/base/arithmetic.h"
#include "transport/base/system.h"
#include "transport/base/topology.h"
#include "transport/boot/boot.h"

#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MAX_CANDIDATES = 64 };

/* Best first. The last two do not cross routers. */
enum reach { INFINIBAND, ROCE_IPV4, ROCE_IPV6, ROCE_LINK_LOCAL, ROCE_V1 };

struct candidate {
    struct verbs_port port;
    int mention; /* its place in PHOTON_IB_DEVICES */
    long rate;
    struct in6_addr subnet;
};

struct search {
    const struct ph_settings *settings;
    struct ifaddrs *interfaces;
    struct candidate candidates[MAX_CANDIDATES];
    size_t count;
    char rejections[256];
};

static struct in6_addr address_in(const struct ibv_gid_entry *entry)
{
    struct in6_addr address;
    memcpy(&address, &entry->gid, sizeof address);
    return address;
}

static enum reach reach_of(const struct ibv_gid_entry *entry)
{
    struct in6_addr address = address_in(entry);
    if (entry->gid_type != IBV_GID_TYPE_ROCE_V2)
        return entry->gid_type == IBV_GID_TYPE_IB ? INFINIBAND : ROCE_V1;
    if (IN6_IS_ADDR_V4MAPPED(&address))
        return address.s6_addr[12] == 169 && address.s6_addr[13] == 254 ? ROCE_LINK_LOCAL
                                                                        : ROCE_IPV4;
    return IN6_IS_ADDR_LINKLOCAL(&address) ? ROCE_LINK_LOCAL : ROCE_IPV6;
}

uint64_t verbs_network_of(const struct verbs_port *port)
{
    enum reach reach = reach_of(&port->gid);
    return ph_mix(reach, reach == INFINIBAND ? port->gid.gid.global.subnet_prefix : 0);
}

const char *verbs_wanted_interface(const struct ph_settings *settings)
{
    return settings->ib_cm && *settings->ib_cm_interface ? settings->ib_cm_interface
                                                         : settings->interface;
}

/* The place of the first item of "name[:port]+..." that names the port, or -1. */
static int mention_of(const char *list, const char *device, int port)
{
    static const char separators[] = "+, ";
    int place = 0;
    for (; *(list += strspn(list, separators)); list += strcspn(list, separators), place++) {
        size_t length = strcspn(list, ":+, ");
        if (length == strlen(device) && strncasecmp(list, device, length) == 0 &&
            (list[length] != ':' || strtol(list + length + 1, nullptr, 10) == port))
            return place;
    }
    return place ? -1 : 0;
}

/* A RoCE GID names its interface. An IP-over-InfiniBand interface sits on the same PCI device. */
static bool is_on_interface(const char *device, const struct ibv_gid_entry *entry,
                            const char *interface)
{
    char name[PATH_MAX];
    if (!*interface || strcasecmp(interface, device) == 0)
        return true;
    if (reach_of(entry) != INFINIBAND)
        return if_indextoname(entry->ndev_ifindex, name) && strcasecmp(name, interface) == 0;
    snprintf(name, sizeof name, "/sys/class/net/%s/device/infiniband/%s", interface, device);
    return access(name, F_OK) == 0;
}

static bool find_gid(struct ibv_context *context, struct verbs_port *port, const char *interface)
{
    bool found = false;
    /* A route names its GID in one byte. */
    for (size_t index = 0; index < ph_min(port->attributes.gid_tbl_len, UINT8_MAX + 1); index++) {
        struct ibv_gid_entry entry;
        if (ibv_query_gid_ex(context, port->number, index, &entry, 0) != 0 ||
            !is_on_interface(port->device->name, &entry, interface))
            continue;
        if (!found || reach_of(&entry) < reach_of(&port->gid))
            port->gid = entry;
        found = true;
        if (reach_of(&entry) <= ROCE_IPV4)
            break;
    }
    return found;
}

static struct in6_addr subnet_of(const struct verbs_port *port, const struct ifaddrs *interface)
{
    const struct ibv_gid_entry *entry = &port->gid;
    struct in6_addr subnet = address_in(entry);
    if (reach_of(entry) != ROCE_IPV4) {
        /* Separate InfiniBand fabrics often keep the default prefix, but not one manager. */
        subnet.s6_addr32[2] = 0;
        subnet.s6_addr32[3] = reach_of(entry) == INFINIBAND ? htonl(port->attributes.sm_lid) : 0;
        return subnet;
    }
    for (; interface; interface = interface->ifa_next) {
        const struct sockaddr_in *address = (struct sockaddr_in *)interface->ifa_addr;
        if (address && address->sin_family == AF_INET &&
            address->sin_addr.s_addr == subnet.s6_addr32[3]) {
            subnet.s6_addr32[3] &= ((struct sockaddr_in *)interface->ifa_netmask)->sin_addr.s_addr;
            break;
        }
    }
    return subnet;
}

/* In Gb/s. The kernel knows every generation's encoding of speed and width. */
static long rate_of(const struct verbs_port *port)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/ports/%d/rate", port->device->ibdev_path, port->number);
    return ph_number_in_file(text);
}

static void reject(struct search *search, const struct ibv_device *device, int port,
                   const char *reason)
{
    size_t used = strlen(search->rejections);
    snprintf(search->rejections + used, sizeof search->rejections - used, "%s%s%s%.0d %s",
             used ? ", " : "", device->name, port ? ":" : "", port, reason);
}

static void consider_port(struct search *search, struct ibv_context *context, uint8_t number)
{
    struct ibv_device *device = context->device;
    struct verbs_port port = {.device = device, .number = number};
    int mention = mention_of(search->settings->ib_devices, device->name, number);
    if (mention < 0)
        reject(search, device, number, "is not in PHOTON_IB_DEVICES");
    else if (ibv_query_port(context, number, &port.attributes) != 0 ||
             port.attributes.state != IBV_PORT_ACTIVE)
        reject(search, device, number,
               port.attributes.state == IBV_PORT_INIT ? "has no subnet manager" : "is down");
    else if (!find_gid(context, &port, verbs_wanted_interface(search->settings)))
        reject(search, device, number,
               *verbs_wanted_interface(search->settings) ? "is not on the interface asked for"
                                                         : "has no address");
    else if (search->count < MAX_CANDIDATES)
        search->candidates[search->count++] =
            (struct candidate){port, mention, rate_of(&port), subnet_of(&port, search->interfaces)};
}

static void consider_device(struct search *search, struct ibv_device *device)
{
    struct ibv_device_attr limits;
    struct ibv_context *context = ibv_open_device(device);
    if (!context)
        reject(search, device, 0, "does not open (check the rights to /dev/infiniband)");
    else if (device->transport_type != IBV_TRANSPORT_IB)
        reject(search, device, 0, "is neither InfiniBand nor RoCE");
    else if (ibv_query_device(context, &limits) != 0 || !limits.max_srq)
        reject(search, device, 0, "has no shared receive queues");
    else
        for (int number = 1; number <= limits.phys_port_cnt; number++)
            consider_port(search, context, number);
    if (context)
        ibv_close_device(context);
}

/* Ports that compare equal are equally good, and on one network. */
static int compare(const struct candidate *a, const struct candidate *b)
{
    int order = a->mention - b->mention;
    order = order ? order : (int)reach_of(&a->port.gid) - (int)reach_of(&b->port.gid);
    order = order ? order : (b->rate > a->rate) - (b->rate < a->rate);
    return order ? order : memcmp(&a->subnet, &b->subnet, sizeof a->subnet);
}

static struct verbs_port nearest_of_best(const struct search *search)
{
    const struct candidate *best[MAX_CANDIDATES];
    const char *names[MAX_CANDIDATES];
    size_t ties = 0;
    for (const struct candidate *candidate = search->candidates;
         candidate < search->candidates + search->count; candidate++) {
        int order = ties ? compare(candidate, best[0]) : 0;
        if (order > 0)
            continue;
        ties = order < 0 ? 0 : ties;
        names[ties] = candidate->port.device->name;
        best[ties++] = candidate;
    }
    return best[ph_nearest_device(names, ties, ph_job.node_rank)]->port;
}

static bool find_ports(struct ibv_device **devices, struct search *search, struct ph_error *error)
{
    if (!devices || !*devices)
        return ph_fail(error, "libibverbs finds no RDMA device; load the adapter's kernel driver "
                              "and install its provider, so that ibv_devinfo lists it");
    getifaddrs(&search->interfaces);
    for (; *devices; devices++)
        consider_device(search, *devices);
    if (search->interfaces)
        freeifaddrs(search->interfaces);
    return search->count ||
           ph_fail(error,
                   "no RDMA port can be used: %s; bring a port up (ibv_devinfo shows their "
                   "state), or correct PHOTON_IB_DEVICES and PHOTON_INTERFACE",
                   search->rejections);
}

bool verbs_choose(struct ibv_device **devices, const struct ph_settings *settings,
                  struct verbs_port *port, struct ph_error *error)
{
    struct search search = {.settings = settings};
    if (!find_ports(devices, &search, error))
        return false;
    *port = nearest_of_best(&search);
    return true;
}

static int compare_for_sorting(const void *a, const void *b)
{
    return compare(a, b);
}

void ph_module_list(FILE *out)
{
    static const char *const reaches[] = {[INFINIBAND] = "InfiniBand",
                                          [ROCE_IPV4] = "RoCE v2 over IPv4",
                                          [ROCE_IPV6] = "RoCE v2 over IPv6",
                                          [ROCE_LINK_LOCAL] = "RoCE v2, link-local",
                                          [ROCE_V1] = "RoCE v1"};
    static const struct ph_settings anything;
    struct search search = {.settings = &anything};
    struct ph_error error;
    struct ibv_device **devices = ibv_get_device_list(nullptr);
    if (!find_ports(devices, &search, &error))
        fprintf(out, "    %s\n", error.text);
    qsort(search.candidates, search.count, sizeof *search.candidates, compare_for_sorting);
    for (size_t i = 0; i < search.count; i++) {
        const struct verbs_port *port = &search.candidates[i].port;
        fprintf(out, "    %s:%d, %s, %ld Gb/s\n", port->device->name, port->number,
                reaches[reach_of(&port->gid)], search.candidates[i].rate);
    }
    if (search.count && *search.rejections)
        fprintf(out, "    unusable: %s\n", search.rejections);
    if (devices)
        ibv_free_device_list(devices);
}
