#include "transport/backend/socket/interface.h"

#include "transport/backend/offers.h"
#include "transport/backend/socket/tcp.h"
#include "transport/boot/boot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* IFF_LOWER_UP, whose header clashes with the C library's. IFF_RUNNING lags it by up to a second.
 */
enum { HAS_CARRIER = 1 << 16 };

/* A job on one host stays on loopback, unless the user has named an interface. */
static bool is_allowed(const struct ph_candidate *candidate, const struct ph_settings *settings)
{
    if (*settings->interface)
        return strcasecmp(candidate->interface, settings->interface) == 0;
    return !ph_job.size || candidate->loopback == (ph_job.host_count == 1);
}

/* An empty list comes with its explanation. */
static struct ph_candidates list_candidates(const struct ph_settings *settings,
                                            struct ph_error *error)
{
    struct ph_candidates candidates = {};
    char usable[160] = "";
    struct ifaddrs *all = nullptr;
    if (getifaddrs(&all) != 0) {
        ph_fail(error, "cannot list this host's interfaces: %s; check ulimit -n", strerror(errno));
        return candidates;
    }
    for (const struct ifaddrs *interface = all; interface; interface = interface->ifa_next) {
        struct ph_candidate candidate = {.offer.provider = "tcp"};
        ph_candidate_locate(&candidate, interface->ifa_addr, interface);
        if (!(interface->ifa_flags & HAS_CARRIER) || !ph_offer_uses_ip(&candidate.offer) ||
            IN6_IS_ADDR_LINKLOCAL(&candidate.offer.address))
            continue;
        snprintf(candidate.device, sizeof candidate.device, "%s", candidate.interface);
        ph_mention_once(usable, sizeof usable, candidate.interface);
        if (is_allowed(&candidate, settings))
            ph_candidates_add(&candidates, &candidate);
    }
    freeifaddrs(all);
    if (!candidates.count)
        ph_fail(error,
                "this host has no interface '%s' that is up and has an address for this job; set "
                "PHOTON_INTERFACE to one of%s or bring one up",
                *settings->interface ? settings->interface : "any", *usable ? usable : " (none),");
    return candidates;
}

bool ph_tcp_check(const struct ph_settings *settings, struct ph_error *error)
{
    struct ph_candidates candidates = list_candidates(settings, error);
    free(candidates.list);
    return candidates.count > 0;
}

void ph_tcp_list(FILE *out)
{
    static const struct ph_settings anything;
    struct ph_candidates candidates = list_candidates(&anything, &(struct ph_error){});
    fputs("    built in\n", out);
    for (int i = 0; i < candidates.count; i++)
        ph_offer_print(out, &candidates.list[i].offer, "tcp", candidates.list[i].interface);
    free(candidates.list);
}

struct ph_backend *ph_tcp_rehearse(const struct ph_settings *settings, struct ph_error *error)
{
    static struct ph_backend result;
    return interface_choose(settings, true, &(union ph_socket_address){}, &result, error) ? &result
                                                                                          : nullptr;
}

bool interface_choose(const struct ph_settings *settings, bool hosts_are_alike,
                      union ph_socket_address *address, struct ph_backend *backend,
                      struct ph_error *error)
{
    struct ph_candidates candidates = list_candidates(settings, error);
    const struct ph_candidate *choice =
        candidates.count ? ph_candidates_choose(&candidates, hosts_are_alike) : nullptr;
    if (choice) {
        const struct in6_addr *chosen = &choice->offer.address;
        if (IN6_IS_ADDR_V4MAPPED(chosen))
            address->four = (struct sockaddr_in){AF_INET, .sin_addr.s_addr = chosen->s6_addr32[3]};
        else
            address->six = (struct sockaddr_in6){AF_INET6, .sin6_addr = *chosen};
        snprintf(backend->device, sizeof backend->device, "%s", choice->interface);
        snprintf(backend->description, sizeof backend->description, "tcp on %s", choice->interface);
    } else if (candidates.count) {
        ph_fail(error,
                "the hosts have no network in common (the best here is on %s); set "
                "PHOTON_INTERFACE to an interface that all have",
                candidates.list->interface);
    }
    free(candidates.list);
    return choice;
}
