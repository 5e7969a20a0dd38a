/* Messages to addresses. Every rank knows who holds each address, so a send goes straight there. */
#ifndef PH_PHOTON_DATAGRAM_H
#define PH_PHOTON_DATAGRAM_H

#include <photon.h>

/* Group numbers go into the last four bytes of the prefix. */
void datagram_open(const photon_addr *group_prefix);
void datagram_close(void);

/* The address that a rank holds from the start. */
photon_addr datagram_port_address(int rank);

#endif
