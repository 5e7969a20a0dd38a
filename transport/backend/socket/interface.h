/* Picks the address on which a PE listens for TCP. */
#ifndef PH_BACKEND_SOCKET_INTERFACE_H
#define PH_BACKEND_SOCKET_INTERFACE_H

#include "transport/backend/backend.h"
#include "transport/backend/greeting.h"

/* Collective, unless the hosts are alike. Also names the back end's device, and describes it. */
bool interface_choose(const struct ph_settings *, bool hosts_are_alike, union ph_socket_address *,
                      struct ph_backend *, struct ph_error *);

#endif
