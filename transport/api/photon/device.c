#include "transport/api/photon/device.h"

#include "transport/api/photon/datagram.h"
#include "transport/api/photon/state.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

static char device[128];
static char named_interface[IF_NAMESIZE];

void device_open(const char *interface)
{
    snprintf(device, sizeof device, "%s", ph_engine_device() ? ph_engine_device() : "shm");
    snprintf(named_interface, sizeof named_interface, "%s", interface ? interface : "");
}

int photon_get_dev_name(char **dev_name)
{
    int status = api_check_result(__func__, dev_name);
    if (!status)
        *dev_name = device;
    return status;
}

/* 0 for an interface that is of no use. */
static int merit(const struct ifaddrs *interface)
{
    if (!interface->ifa_addr || interface->ifa_addr->sa_family != AF_INET ||
        !(interface->ifa_flags & IFF_UP))
        return 0;
    if (strcmp(interface->ifa_name, named_interface) == 0)
        return 4;
    if (strcmp(interface->ifa_name, device) == 0)
        return 3;
    bool loopback = interface->ifa_flags & IFF_LOOPBACK;
    return loopback == (ph_job.host_count == 1) ? 2 : 1;
}

int photon_get_dev_addr(int af, photonAddr addr)
{
    int status = api_check_result(__func__, addr);
    if (status)
        return status;
    *addr = af == AF_INET ? (photon_addr){{}} : datagram_port_address(ph_job.rank);
    if (af != AF_INET)
        return PHOTON_OK;
    struct ifaddrs *all = nullptr;
    getifaddrs(&all);
    int best = 0;
    for (const struct ifaddrs *interface = all; interface; interface = interface->ifa_next) {
        if (merit(interface) > best) {
            best = merit(interface);
            addr->s_addr = ((const struct sockaddr_in *)interface->ifa_addr)->sin_addr.s_addr;
        }
    }
    if (all)
        freeifaddrs(all);
    return best ? PHOTON_OK : REFUSE(__func__, "this host has no IPv4 address; ask for AF_INET6");
}
