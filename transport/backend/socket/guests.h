/* The back end for guests: a connected stream socket for each, which its owner has opened and
 * vouches for. It needs no library and no address, so it works beside any network or none. */
#ifndef PH_BACKEND_SOCKET_GUESTS_H
#define PH_BACKEND_SOCKET_GUESTS_H

#include "transport/backend/backend.h"

/* For that many ranks past the job's own. */
struct ph_backend *ph_sockets_open(int count, struct ph_error *);

/* Takes the descriptor if it succeeds. */
bool ph_sockets_attach(int rank, int descriptor, struct ph_error *);

/* Closes the rank's socket, if it has one. What is sent to it from then on is dropped. */
void ph_sockets_cut(int rank);

#endif
