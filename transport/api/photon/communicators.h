/* Sets of ranks for collectives. They last until photon_finalize. */
#ifndef PH_PHOTON_COMMUNICATORS_H
#define PH_PHOTON_COMMUNICATORS_H

#include "transport/api/photon/state.h"
#include "transport/base/table.h"
#include "transport/collective/collective.h"

struct communicator {
    struct ph_entry entry; /* under the digest of its members */
    photonComm handle;
    struct ph_group *group;
    int size, me;
    bool named; /* the program has its handle */
    int ranks[];
};

void communicators_open(void);
void communicators_close(void);

/* NULL for a handle that is none. */
struct communicator *communicator_of(photonComm);

/* Gives a rank that is no member NULL. An unnamed communicator is made once for each list. */
int communicator_create(const char *call, const int *ranks, int count, int total, bool named,
                        photonComm *);

#endif
