/* Picks the address on which a PE listens for TCP. */
#ifndef PH_BACKEND_SOCKET_INTERFACE_H
#define PH_BACKEND_SOCKET_INTERFACE_H

#include "transport/backend/backend.h"

#include <netinet/in.h>

union socket_address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

/* Collective, unless the hosts are alike. Also names the back end's device, and describes it. */
bool interface_choose(const struct ph_settings *, bool hosts_are_alike, union socket_address *,
                      struct ph_backend *, struct ph_error *);

#endif
