/* Who is in the job, where they run, and a way to swap addresses before the engine works. */
#ifndef PH_BOOT_BOOT_H
#define PH_BOOT_BOOT_H

#include "transport/base/error.h"
#include "transport/base/settings.h"

/* A host is a machine. A node is a set of PEs of one host that share memory: normally all. */
struct ph_job {
    int rank, size;
    int host_size;
    int node_rank, node_size;
    int *node_ranks; /* ascending */
    int host_count;
    /* By rank, the lowest rank of its host and of its node. NULL while there is just one. */
    int *host_leaders, *node_leaders;
};
extern struct ph_job ph_job;

/* For a caller that has its own way to reach the other processes. */
struct ph_exchange {
    int rank, size;
    int (*allgather)(void *unused, void *mine, void *all, int bytes);
};

/* Joins the job through the exchange if there is one, else through PMIx, else alone. */
bool ph_boot_start(const struct ph_exchange *, const struct ph_settings *, struct ph_error *);

/* Leaves the job in good order. */
void ph_boot_stop(void);

/* Asks the launcher to end every PE. */
void ph_boot_abort(int status, const char *message);

/* Tells oshrun whether this process may now exit without a word. */
void ph_boot_report_finalized(bool);

bool ph_boot_under_oshrun(void);

enum ph_topic {
    PH_TOPIC_BALLOT,
    PH_TOPIC_HOST_BALLOT,
    PH_TOPIC_VERDICT,
    PH_TOPIC_ADAPTER,
    PH_TOPIC_INTERFACES,
    PH_TOPIC_CARD,
    PH_TOPICS
};

/* Collective; once for each topic, with the same size on every PE. The data reaches every host, so
 * a PE that nobody will ask passes NULL. */
void ph_boot_publish(enum ph_topic, const void *data, size_t bytes);

/* May ask the launcher, so it is for first contact only. */
void ph_boot_fetch(enum ph_topic, int rank, void *data, size_t bytes);

static inline int ph_node_leader(int rank)
{
    return ph_job.node_leaders ? ph_job.node_leaders[rank] : 0;
}

static inline bool ph_on_node(int rank)
{
    return ph_node_leader(rank) == ph_job.node_ranks[0];
}

/* The rank's place in node_ranks, or -1 if it is on another node. */
int ph_node_index(int rank);

#endif
