/* A group's layout over nodes, and the state of its current call. Internal to the collectives. */
#ifndef PH_COLLECTIVE_GROUP_H
#define PH_COLLECTIVE_GROUP_H

#include "transport/collective/collective.h"
#include "transport/collective/pusher.h"
#include "transport/pwc/engine.h"

enum ph_call_kind {
    PH_CALL_SETUP,
    PH_CALL_BARRIER,
    PH_CALL_FAREWELL,
    PH_CALL_BROADCAST,
    PH_CALL_REDUCE,
    PH_CALL_SCAN,
    PH_CALL_GATHER,
    PH_CALL_ALLTOALL,
    PH_CALL_KINDS
};

/* Every flag and message carries the signature of its call: the kind, and a digest of sizes. */
enum { PH_KIND_BITS = 4, PH_SIGNATURE_BITS = 20 };
static_assert(PH_CALL_KINDS <= 1 << PH_KIND_BITS, "a signature holds any kind");

/* PEs that exchange messages as equals. */
struct ph_circle {
    int *ranks;
    int size, me;
};

/* Where the group's members on this node show each other flags and data: see board.h. */
struct ph_board {
    char *memory;
    size_t offset, bytes;
    char *cells, *stages;
    uint64_t step, last_sync;
    int radix_bits;
};

struct ph_group {
    uint64_t id;
    struct ph_members members;
    int me;
    bool ready;
    struct ph_runner *runner; /* of deferred calls, once there has been one */

    const char *call;
    uint32_t signature;
    unsigned unsynchronized_calls;

    /* The members on this node, by ascending index in the group. The first leads. */
    int local_size, local_me;
    int *local_members;
    int *local_node_indices;
    struct ph_board board;
    char **sources, **dests;     /* the local members' buffers during a call, as mapped here */
    struct ph_pusher pushers[2]; /* for copies, and for reductions */
    size_t *offsets;             /* scratch, one more than there are members */

    /* Only if the members span several nodes. Nodes are numbered by their first member. */
    struct ph_circle leaders, everyone;
    int *node_of;     /* by member */
    int *by_node;     /* the members, node after node ... */
    int *node_starts; /* ... and where each node begins in that */
    bool nodes_contiguous;
    char *scratch;
    size_t scratch_bytes;
    struct ph_region *scratch_region;
};

void ph_group_set_up(struct ph_group *);

static inline void ph_group_begin(struct ph_group *group, const char *call, enum ph_call_kind kind,
                                  uint64_t digest)
{
    group->call = call;
    if (ph_unlikely(!group->ready))
        ph_group_set_up(group);
    uint64_t scattered = ph_scatter(digest) >> (64 - PH_SIGNATURE_BITS + PH_KIND_BITS);
    group->signature = (uint32_t)scattered << PH_KIND_BITS | kind;
}

static inline bool ph_group_spans_nodes(const struct ph_group *group)
{
    return group->local_size < group->members.size;
}

[[noreturn]] void ph_group_mismatch(const struct ph_group *, int rank, uint32_t signature);

/* The one place where a collective waits. Returns the word's value. */
uint64_t ph_group_await(struct ph_group *, const _Atomic uint64_t *word, uint64_t at_least);

/* Registered memory that lasts until the next call to this. */
void *ph_group_scratch(struct ph_group *, size_t bytes);

#endif
