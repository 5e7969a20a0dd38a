/* How all PEs come to one opinion of a back end that each has tried by itself. */
#ifndef PH_BACKEND_VOTE_H
#define PH_BACKEND_VOTE_H

#include <stdint.h>

/* Mildest first. */
enum ph_objection { PH_NO_OBJECTION, PH_CAVEAT, PH_OTHER_NETWORK, PH_REFUSAL };

struct ph_ballot {
    uint64_t network;
    int32_t rank;
    int32_t objection;
};

/* Collective, and once in a job. Returns the gravest objection, of the first PE to raise it. A
 * network other than PE 0's is one. */
struct ph_ballot ph_vote(enum ph_objection, uint64_t network);

#endif
