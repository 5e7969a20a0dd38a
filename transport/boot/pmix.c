/* Start-up through the launcher's PMIx server. PMIx counts its users, so an MPI library in the
 * same process starts and stops independently. */
#include "transport/base/arithmetic.h"
#include "transport/base/leaks.h"
#include "transport/boot/source.h"

#include <pmix.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const topic_keys[] = {"photon.ballot",  "photon.host-ballot", "photon.verdict",
                                         "photon.adapter", "photon.interfaces",  "photon.card"};
static_assert(sizeof topic_keys / sizeof *topic_keys == PH_TOPICS, "a key for each topic");

static pmix_proc_t self;
static pid_t connected_process; /* A forked child must not speak on its parent's connection. */
static bool under_oshrun;

static bool connected(void)
{
    return connected_process == getpid();
}

static pmix_value_t *get(pmix_rank_t rank, const char *key, pmix_status_t *status)
{
    PH_LEAKS_EXCUSED();
    pmix_proc_t proc = self;
    proc.rank = rank;
    pmix_value_t *value = nullptr;
    *status = PMIx_Get(&proc, key, nullptr, 0, &value);
    return *status == PMIX_SUCCESS ? value : nullptr;
}

static void release(pmix_value_t *value)
{
    PMIX_VALUE_RELEASE(value);
}

static bool get_number(const char *key, uint32_t *number, struct ph_error *error)
{
    pmix_status_t status;
    pmix_value_t *value = get(PMIX_RANK_WILDCARD, key, &status);
    if (!value)
        return ph_fail(error, "the launcher's PMIx server does not give %s: %s", key,
                       PMIx_Error_string(status));
    bool usable = value->type == PMIX_UINT32 && value->data.uint32 > 0;
    *number = value->data.uint32;
    release(value);
    return usable || ph_fail(error, "the launcher's PMIx server gives no usable %s", key);
}

static void publish(enum ph_topic topic, const void *data, size_t bytes)
{
    PH_LEAKS_EXCUSED();
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)data, bytes}};
    pmix_status_t status = data ? PMIx_Put(PMIX_GLOBAL, topic_keys[topic], &value) : PMIX_SUCCESS;
    if (status == PMIX_SUCCESS)
        status = PMIx_Commit();
    /* Left to fetch on demand, the servers of Slurm and Open MPI 4 ask another host about a rank
     * only once, and so never see its later topics. A PE still takes only what it needs. */
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                           .value = {.type = PMIX_BOOL, .data.flag = true}};
    if (status == PMIX_SUCCESS)
        status = ph_job.host_count > 1 ? PMIx_Fence(nullptr, 0, &collect, 1)
                                       : PMIx_Fence(nullptr, 0, nullptr, 0);
    if (status != PMIX_SUCCESS)
        ph_fatal(PH_ENGINE, "start-up through PMIx failed: %s; see the launcher's messages",
                 PMIx_Error_string(status));
}

static void fetch(enum ph_topic topic, int rank, void *data, size_t bytes)
{
    pmix_status_t status;
    pmix_value_t *value = get(rank, topic_keys[topic], &status);
    if (!value)
        ph_fatal(PH_ENGINE, "cannot get the address of PE %d from PMIx: %s; it may have ended",
                 rank, PMIx_Error_string(status));
    if (value->type != PMIX_BYTE_OBJECT || value->data.bo.size != bytes)
        ph_fatal(PH_ENGINE, "PE %d runs another release or back end; use the same on every host",
                 rank);
    memcpy(data, value->data.bo.bytes, bytes);
    release(value);
}

/* By name: Open MPI 4 gives PMIX_NODEID for local ranks only, and its PMIx_Resolve_peers can hang.
 */
static bool find_hosts(struct ph_layout *layout, struct ph_error *error)
{
    for (int rank = 0; rank < layout->size; rank++) {
        pmix_status_t status;
        pmix_value_t *name = get(rank, PMIX_HOSTNAME, &status);
        if (!name)
            return ph_fail(error,
                           "the launcher's PMIx server does not say which host PE %d is on: %s",
                           rank, PMIx_Error_string(status));
        layout->hosts[rank] = ph_mix_bytes(0, name->data.string, strlen(name->data.string));
        release(name);
    }
    return true;
}

static bool read_layout(struct ph_layout *layout, struct ph_error *error)
{
    uint32_t size = 0;
    uint32_t local_size = 0;
    if (!get_number(PMIX_JOB_SIZE, &size, error) ||
        !get_number(PMIX_LOCAL_SIZE, &local_size, error))
        return false;
    *layout = (struct ph_layout){.rank = (int)self.rank, .size = (int)size};
    if (local_size == size)
        return true;
    layout->hosts = ph_alloc_zeroed(size, sizeof *layout->hosts);
    return find_hosts(layout, error);
}

/* A launcher's pipe would hold lines back, and lose them if another PE ends the job. */
static void flush_stdout_by_line(void)
{
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) == 0 && !S_ISREG(status.st_mode) && __fbufsize(stdout) != 1) {
        fflush(stdout);
        setlinebuf(stdout);
    }
}

const struct ph_boot_source *ph_pmix_start(struct ph_layout *layout, struct ph_error *error)
{
    static const struct ph_boot_source source = {.publish = publish, .fetch = fetch};
    PH_LEAKS_EXCUSED();
    pmix_status_t status = PMIx_Init(&self, nullptr, 0);
    if (status != PMIX_SUCCESS) {
        ph_fail(error,
                "cannot reach the launcher's PMIx server: %s; start the program with oshrun,"
                " unset the PMIX_ variables to run it alone, or raise ulimit -v and ulimit -n",
                PMIx_Error_string(status));
        return nullptr;
    }
    connected_process = getpid();
    const char *launcher = getenv("PHOTON_LAUNCHER");
    under_oshrun = launcher && strcmp(launcher, "oshrun") == 0;
    flush_stdout_by_line();
    return read_layout(layout, error) ? &source : nullptr;
}

void ph_boot_stop(void)
{
    PH_LEAKS_EXCUSED();
    if (connected()) {
        connected_process = 0;
        PMIx_Finalize(nullptr, 0);
    }
}

void ph_boot_abort(int status, const char *message)
{
    if (connected())
        PMIx_Abort(status, message, nullptr, 0);
}

bool ph_boot_under_oshrun(void)
{
    return under_oshrun;
}

void ph_boot_report_finalized(bool finalized)
{
    if (!under_oshrun || !connected())
        return;
    PH_LEAKS_EXCUSED();
    pmix_info_t directive = {.key = "photon.finalized",
                             .value = {.type = PMIX_BOOL, .data.flag = finalized}};
    PMIx_Job_control(&self, 1, &directive, 1, nullptr, nullptr);
}
