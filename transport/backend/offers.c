#include "transport/backend/offers.h"

#include "transport/base/arithmetic.h"
#include "transport/base/system.h"
#include "transport/base/topology.h"
#include "transport/boot/boot.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_OFFERS = 32 };

struct offers {
    int count;
    struct ph_offer offers[MAX_OFFERS];
};

static struct in6_addr address_of(const struct sockaddr *address)
{
    struct in6_addr result = {};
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

void ph_candidate_locate(struct ph_candidate *candidate, const struct sockaddr *address,
                         const struct ifaddrs *interfaces)
{
    struct in6_addr wanted = candidate->offer.address = address_of(address);
    bool is_four = IN6_IS_ADDR_V4MAPPED(&wanted);
    candidate->loopback = is_four ? wanted.s6_addr[12] == 127 : IN6_IS_ADDR_LOOPBACK(&wanted);
    for (; interfaces && ph_offer_uses_ip(&candidate->offer); interfaces = interfaces->ifa_next) {
        struct in6_addr found = address_of(interfaces->ifa_addr);
        if (!IN6_ARE_ADDR_EQUAL(&found, &wanted))
            continue;
        candidate->offer.mask = address_of(interfaces->ifa_netmask);
        candidate->speed = link_speed(interfaces->ifa_name);
        snprintf(candidate->interface, IF_NAMESIZE, "%s", interfaces->ifa_name);
    }
}

static int compare_candidates(const void *left, const void *right)
{
    const struct ph_candidate *a = left;
    const struct ph_candidate *b = right;
    if (a->preference != b->preference)
        return a->preference - b->preference;
    if (a->speed != b->speed)
        return a->speed > b->speed ? -1 : 1;
    int order = IN6_IS_ADDR_V4MAPPED(&b->offer.address) - IN6_IS_ADDR_V4MAPPED(&a->offer.address);
    order = order ? order : -memcmp(a->offer.provider, b->offer.provider, sizeof a->offer.provider);
    return order ? order : memcmp(&a->offer, &b->offer, sizeof a->offer);
}

void ph_candidates_add(struct ph_candidates *all, const struct ph_candidate *added)
{
    for (int i = 0; i < all->count; i++) {
        const struct ph_candidate *other = &all->list[i];
        if (compare_candidates(other, added) == 0 && strcmp(other->device, added->device) == 0)
            return;
    }
    all->list = ph_realloc(all->list, (all->count + 1) * sizeof *all->list);
    all->list[all->count++] = *added;
    qsort(all->list, all->count, sizeof *all->list, compare_candidates);
}

static bool same_provider(const struct ph_offer *a, const struct ph_offer *b)
{
    return strcmp(a->provider, b->provider) == 0;
}

static bool same_network(const struct ph_offer *a, const struct ph_offer *b)
{
    bool same = same_provider(a, b);
    for (int i = 0; i < 4; i++)
        same &= !((a->address.s6_addr32[i] ^ b->address.s6_addr32[i]) & a->mask.s6_addr32[i]);
    return same;
}

static bool same_address(const struct ph_offer *a, const struct ph_offer *b)
{
    return ph_offer_uses_ip(a) && IN6_ARE_ADDR_EQUAL(&a->address, &b->address);
}

static bool has(const struct offers *list, const struct ph_offer *offer,
                bool (*matches)(const struct ph_offer *, const struct ph_offer *))
{
    for (int i = 0; i < list->count; i++) {
        if (matches(offer, &list->offers[i]))
            return true;
    }
    return false;
}

/* The first offer of one host that the other can match. An address that both hosts have is that of
 * a private bridge, such as Docker's, and leads nowhere. */
static const struct ph_offer *common_offer(const struct offers *one, const struct offers *other,
                                           bool (*matches)(const struct ph_offer *,
                                                           const struct ph_offer *))
{
    for (const struct ph_offer *offer = one->offers; offer < one->offers + one->count; offer++) {
        if (has(other, offer, matches) && !has(other, offer, same_address))
            return offer;
    }
    return nullptr;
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
    return address_of(routed ? address : nullptr);
}

static bool same_offer(const struct ph_offer *a, const struct ph_offer *b)
{
    return same_provider(a, b) && same_address(a, b);
}

static const struct ph_candidate *
nearest(const struct ph_candidate *list, int count, const struct ph_offer *wanted,
        bool (*matches)(const struct ph_offer *, const struct ph_offer *))
{
    const char *devices[MAX_OFFERS];
    const struct ph_candidate *matching[MAX_OFFERS];
    size_t found = 0;
    for (int i = 0; wanted && i < count && found < MAX_OFFERS; i++) {
        if (matches(wanted, &list[i].offer)) {
            devices[found] = list[i].device;
            matching[found++] = &list[i];
        }
    }
    return found ? matching[ph_nearest_device(devices, found, ph_job.node_rank)] : nullptr;
}

static const struct ph_candidate *agree_across_hosts(const struct ph_candidate *list, int count)
{
    struct offers first = {.count = (int)ph_min(count, MAX_OFFERS)};
    struct offers second;
    for (int i = 0; i < first.count; i++)
        first.offers[i] = list[i].offer;
    int other = 1;
    while (ph_job.host_leaders[other] == 0)
        other++;
    bool is_asked = ph_job.rank == 0 || ph_job.rank == other;
    ph_boot_publish(PH_TOPIC_INTERFACES, is_asked ? &first : nullptr, sizeof first);
    ph_boot_fetch(PH_TOPIC_INTERFACES, 0, &first, sizeof first);
    ph_boot_fetch(PH_TOPIC_INTERFACES, other, &second, sizeof second);

    const struct ph_offer *shared = common_offer(&first, &second, same_network);
    const struct ph_candidate *choice = nearest(list, count, shared, same_network);
    if (choice)
        return choice;
    /* This host is behind a router. */
    const struct ph_offer *agreed = shared ? shared : common_offer(&first, &second, same_provider);
    if (!agreed)
        return nullptr;
    const struct ph_offer *far = ph_job.host_leaders[ph_job.rank] == 0
                                     ? common_offer(&second, &first, same_provider)
                                     : agreed;
    struct ph_offer routed = *agreed;
    routed.address = source_towards(far ? far->address : agreed->address);
    choice = nearest(list, count, &routed, same_offer);
    return choice ? choice : nearest(list, count, agreed, same_provider);
}

const struct ph_candidate *ph_candidates_choose(const struct ph_candidates *all,
                                                bool hosts_are_alike)
{
    if (!hosts_are_alike)
        return agree_across_hosts(all->list, all->count);
    return nearest(all->list, all->count, &all->list->offer, same_network);
}

void ph_offer_print(FILE *out, const struct ph_offer *offer, const char *provider,
                    const char *device)
{
    bool is_four = IN6_IS_ADDR_V4MAPPED(&offer->address);
    char text[INET6_ADDRSTRLEN] = "";
    if (ph_offer_uses_ip(offer))
        inet_ntop(is_four ? AF_INET : AF_INET6, &offer->address.s6_addr[is_four ? 12 : 0], text,
                  sizeof text);
    fprintf(out, "    %s on %s%s%s\n", provider, device, *text ? ", " : "", text);
}

void ph_mention_once(char *list, size_t size, const char *item)
{
    char entry[128];
    snprintf(entry, sizeof entry, " %s,", item);
    if (!strstr(list, entry))
        snprintf(list + strlen(list), size - strlen(list), "%s", entry);
}
