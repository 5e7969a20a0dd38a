/* The back end for networks that offer only TCP. It is built in, and needs no library. */
#ifndef PH_BACKEND_SOCKET_TCP_H
#define PH_BACKEND_SOCKET_TCP_H

#include "transport/backend/backend.h"

ph_module_open_function ph_tcp_open, ph_tcp_rehearse;
ph_module_list_function ph_tcp_list;
ph_module_check_function ph_tcp_check;

#endif
