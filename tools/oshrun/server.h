/* The PMIx server through which the PEs of one machine find each other. */
#ifndef TOOLS_OSHRUN_SERVER_H
#define TOOLS_OSHRUN_SERVER_H

#include "tools/oshrun/options.h"

/* A change of state calls guard_wake, and is recorded before the client can go on. */
enum client_state {
    CLIENT_ABSENT,   /* has not called PMIx_Init */
    CLIENT_ACTIVE,   /* others may wait for it */
    CLIENT_FINISHED, /* is free to exit */
};

struct abort_request {
    int pe;
    int status;
    char *message; /* one line; empty if the PE has said why itself */
};

void server_start(const struct options *options, hwloc_topology_t topology, const char *scratch);

/* Adds the NAME=VALUE settings that lead a PE to the server. */
void server_add_settings(int pe, struct words *settings);

enum client_state server_client_state(int pe);

/* The first call of PMIx_Abort, or NULL. */
const struct abort_request *server_abort_request(void);

/* Removes the files that clients asked to have removed, such as Open MPI's in /dev/shm. */
void server_clean_up(void);

#endif
