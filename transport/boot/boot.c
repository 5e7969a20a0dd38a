#include "transport/boot/boot.h"

#include "transport/base/arithmetic.h"
#include "transport/base/table.h"
#include "transport/boot/source.h"

#include <stdlib.h>
#include <string.h>

struct ph_job ph_job;

static const struct ph_boot_source *source;

struct host {
    struct ph_entry entry;
    int leader, size, last_node_leader;
};

static void free_host(struct ph_entry *entry)
{
    free(ph_container_of(entry, struct host, entry));
}

static void find_leaders(const struct ph_layout *layout, int node_limit)
{
    struct ph_table hosts = {};
    ph_job.host_leaders = ph_alloc_zeroed(layout->size, sizeof(int));
    ph_job.node_leaders = ph_alloc_zeroed(layout->size, sizeof(int));
    for (int rank = 0; rank < layout->size; rank++) {
        uint64_t id = layout->hosts ? layout->hosts[rank] : 0;
        struct ph_entry *entry = ph_table_find(&hosts, id);
        if (!entry) {
            struct host *added = ph_alloc(sizeof *added);
            *added = (struct host){.leader = rank};
            entry = &added->entry;
            ph_table_add(&hosts, entry, id);
        }
        struct host *host = ph_container_of(entry, struct host, entry);
        if (host->size++ % node_limit == 0)
            host->last_node_leader = rank;
        ph_job.host_leaders[rank] = host->leader;
        ph_job.node_leaders[rank] = host->last_node_leader;
    }
    ph_job.host_count = (int)hosts.count;
    ph_table_clear(&hosts, free_host);
}

static void place(const struct ph_layout *layout, const struct ph_settings *settings)
{
    ph_job = (struct ph_job){.rank = layout->rank, .size = layout->size, .host_count = 1};
    int node_limit = settings->node_size ? settings->node_size : layout->size;
    if (!settings->shared_memory)
        node_limit = 1;
    if (layout->hosts || node_limit < layout->size)
        find_leaders(layout, node_limit);

    const int *hosts = ph_job.host_leaders;
    for (int rank = 0; rank < ph_job.size; rank++)
        ph_job.host_size += !hosts || hosts[rank] == hosts[ph_job.rank];
    ph_job.node_ranks = ph_alloc_zeroed(ph_job.host_size, sizeof(int));
    for (int rank = 0; rank < ph_job.size; rank++) {
        if (rank == ph_job.rank)
            ph_job.node_rank = ph_job.node_size;
        if (ph_node_leader(rank) == ph_node_leader(ph_job.rank))
            ph_job.node_ranks[ph_job.node_size++] = rank;
    }
}

/* Without PMIx, each of these processes would believe that it is the whole job. */
static bool launched_alone(struct ph_error *error)
{
    static const struct {
        const char *size_variable, *remedy;
    } launchers[] = {
        {"PMI_SIZE", "start it with oshrun, prterun, Open MPI's mpirun or srun --mpi=pmix"},
        {"SLURM_STEP_NUM_TASKS", "add --mpi=pmix to srun"},
        {"OMPI_COMM_WORLD_SIZE", "start it with oshrun, or the mpirun of Open MPI 4 or later"},
        {"MV2_COMM_WORLD_SIZE", "start it with oshrun"},
        {"FLUX_JOB_SIZE", "add -o pmi=pmix to flux run"},
        {"PALS_LOCAL_SIZE", "add --pmi=pmix to mpiexec"},
    };
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const char *size = getenv(launchers[i].size_variable);
        if (size && strtol(size, nullptr, 10) > 1)
            return ph_fail(error,
                           "one of several processes (%s=%s) of a launcher that offers no "
                           "PMIx; %s",
                           launchers[i].size_variable, size, launchers[i].remedy);
    }
    /* Hydra's port mode names no size. */
    if (getenv("PMI_PORT") || getenv("ALPS_APP_PE"))
        return ph_fail(error, "started by a launcher that offers no PMIx; %s", launchers[0].remedy);
    return true;
}

static int gather_alone(void *, void *mine, void *all, int bytes)
{
    memcpy(all, mine, bytes);
    return 0;
}

static void end_job(int status)
{
    ph_boot_abort(status, "");
}

bool ph_boot_start(const struct ph_exchange *exchange, const struct ph_settings *settings,
                   struct ph_error *error)
{
    static const struct ph_exchange alone = {.rank = 0, .size = 1, .allgather = gather_alone};
    struct ph_layout layout = {};
    if (exchange)
        source = ph_gather_start(exchange, &layout);
    else if (getenv("PMIX_NAMESPACE"))
        source = ph_pmix_start(&layout, error);
    else if (launched_alone(error))
        source = ph_gather_start(&alone, &layout);
    if (!source)
        return false;
    ph_error_join_job(layout.rank, end_job);
    place(&layout, settings);
    free(layout.hosts);
    return true;
}

void ph_boot_publish(enum ph_topic topic, const void *data, size_t bytes)
{
    source->publish(topic, data, bytes);
}

void ph_boot_fetch(enum ph_topic topic, int rank, void *data, size_t bytes)
{
    source->fetch(topic, rank, data, bytes);
}

static int compare_ranks(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int ph_node_index(int rank)
{
    if (!ph_job.node_leaders)
        return rank;
    if (!ph_on_node(rank))
        return -1;
    const int *found =
        bsearch(&rank, ph_job.node_ranks, ph_job.node_size, sizeof rank, compare_ranks);
    return (int)(found - ph_job.node_ranks);
}
