#include "tools/oshrun/server.h"

#include "tools/oshrun/guard.h"
#include "tools/oshrun/output.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <pmix.h>
#include <pmix_server.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* libphoton stays connected until exit, and says with this directive whether it is in use. */
#define FINALIZED_KEY "photon.finalized"

static struct {
    pmix_nspace_t name;
    int pes;
    _Atomic enum client_state *states;
    struct abort_request *_Atomic abort_request;
} server;

static pmix_status_t set_state(const pmix_proc_t *client, enum client_state state)
{
    if (client->rank >= (pmix_rank_t)server.pes)
        return PMIX_ERR_BAD_PARAM;
    atomic_store(&server.states[client->rank], state);
    guard_wake();
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_connect(const pmix_proc_t *client, void *, pmix_op_cbfunc_t, void *)
{
    return set_state(client, CLIENT_ACTIVE);
}

static pmix_status_t on_finalize(const pmix_proc_t *client, void *, pmix_op_cbfunc_t, void *)
{
    return set_state(client, CLIENT_FINISHED);
}

/* Never answers: the caller waits in PMIx_Abort until it is ended with the rest. */
static pmix_status_t on_abort(const pmix_proc_t *client, void *, int status, const char message[],
                              pmix_proc_t[], size_t, pmix_op_cbfunc_t, void *)
{
    static struct abort_request first;
    if (!atomic_load(&server.abort_request)) {
        first =
            (struct abort_request){(int)client->rank, status, format("%s", message ? message : "")};
        first.message[strcspn(first.message, "\r\n")] = '\0';
        atomic_store(&server.abort_request, &first);
        guard_wake();
    }
    return PMIX_SUCCESS;
}

static pmix_status_t on_job_control(const pmix_proc_t *client, const pmix_proc_t[], size_t,
                                    const pmix_info_t directives[], size_t count,
                                    pmix_info_cbfunc_t done, void *done_data)
{
    for (size_t i = 0; i < count; i++) {
        if (PMIX_CHECK_KEY(&directives[i], FINALIZED_KEY)) {
            bool finalized = PMIX_INFO_TRUE(&directives[i]);
            set_state(client, finalized ? CLIENT_FINISHED : CLIENT_ACTIVE);
            done(PMIX_SUCCESS, nullptr, 0, done_data, nullptr, nullptr);
            return PMIX_SUCCESS;
        }
    }
    return PMIX_ERR_NOT_SUPPORTED;
}

struct log_request {
    const pmix_info_t *entries;
    size_t count;
    pmix_op_cbfunc_t done;
    void *done_data;
};

static void *write_log(void *argument)
{
    struct log_request *request = argument;
    for (size_t i = 0; i < request->count; i++) {
        const pmix_value_t *value = &request->entries[i].value;
        if (value->type == PMIX_STRING && value->data.string)
            output_log(value->data.string);
    }
    request->done(PMIX_SUCCESS, request->done_data);
    free(request);
    return nullptr;
}

/* Open MPI 5 sends its error messages this way. PMIx holds a lock here that the answer needs, so
 * that comes from another thread. */
static void on_log(const pmix_proc_t *, const pmix_info_t entries[], size_t count,
                   const pmix_info_t[], size_t, pmix_op_cbfunc_t done, void *done_data)
{
    struct log_request *request = allocated(malloc(sizeof *request));
    *request = (struct log_request){entries, count, done, done_data};
    pthread_t thread;
    errno = pthread_create(&thread, nullptr, write_log, request);
    if (errno != 0)
        err(EXIT_FAILURE, "cannot start a thread (check ulimit -u and ulimit -v)");
    pthread_detach(thread);
}

static void require(pmix_status_t status, const char *what)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        errx(EXIT_FAILURE, "PMIx cannot %s: %s", what, PMIx_Error_string(status));
}

static void add(void *list, const char *key, const void *value, pmix_data_type_t type)
{
    require(PMIx_Info_list_add(list, key, value, type), "store a setting");
}

static void add_number(void *list, const char *key, uint32_t value)
{
    add(list, key, &value, PMIX_UINT32);
}

/* Uses the list up. */
static pmix_data_array_t as_array(void *list)
{
    pmix_data_array_t array;
    require(PMIx_Info_list_convert(list, &array), "store a setting");
    PMIx_Info_list_release(list);
    return array;
}

static void add_nested(void *list, const char *key, void *inner)
{
    pmix_data_array_t array = as_array(inner);
    add(list, key, &array, PMIX_DATA_ARRAY);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
}

enum { MAX_PES_FOR_PRIVATE_STORE = 7 };

static void initialize(hwloc_topology_t topology, const char *scratch)
{
    static pmix_server_module_t upcalls = {
        .client_connected = on_connect,
        .client_finalized = on_finalize,
        .abort = on_abort,
        .log = on_log,
        .job_control = on_job_control,
    };
    /* This store starts quickest and needs no files, but gives every PE its own 2 kB copy of the
     * data about each other PE. */
    if (server.pes <= MAX_PES_FOR_PRIVATE_STORE || mkdir(scratch, S_IRWXU) != 0)
        setenv("PMIX_MCA_gds", "hash", 1);

    /* Given no topology, PMIx spends 20 ms on finding I/O devices. From version 5 on, so does
     * every client, unless the server shares what it has. */
    static pmix_topology_t known = {.source = "hwloc"};
    known.topology = topology;
    bool share = PMIX_VERSION_MAJOR >= 5;
    static pmix_info_t settings[3] = {
        {.key = PMIX_TOPOLOGY2, .value = {.type = PMIX_TOPO, .data.topo = &known}}};
    PMIx_Info_load(&settings[1], PMIX_SERVER_SHARE_TOPOLOGY, &share, PMIX_BOOL);
    PMIx_Info_load(&settings[2], PMIX_SERVER_TMPDIR, scratch, PMIX_STRING);
    require(
        PMIx_server_init(&upcalls, settings, 3),
        "start its server, which needs the loopback interface to be up and room under ulimit -v");
}

static void describe_layout(void *job, const char *host)
{
    char *ranks = nullptr;
    size_t size;
    FILE *text = allocated(open_memstream(&ranks, &size));
    for (int pe = 0; pe < server.pes; pe++)
        fprintf(text, pe == 0 ? "%d" : ",%d", pe);
    fclose(text);
    char *node_map, *process_map;
    require(PMIx_generate_regex(host, &node_map), "describe this host");
    require(PMIx_generate_ppn(ranks, &process_map), "describe the PEs");
    add(job, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    add(job, PMIX_PROC_MAP, process_map, PMIX_REGEX);
    free(node_map);
    free(process_map);
    free(ranks);
}

/* For MPI_APPNUM, and for MPI to see that the PEs share memory. */
static void describe_pes(void *job, const struct options *options)
{
    pmix_rank_t rank = 0;
    for (int program = 0; program < options->program_count; program++) {
        for (int i = 0; i < options->programs[program].pes; i++, rank++) {
            void *pe = allocated(PMIx_Info_list_start());
            uint16_t local_rank = (uint16_t)rank;
            add(pe, PMIX_RANK, &rank, PMIX_PROC_RANK);
            add(pe, PMIX_LOCAL_RANK, &local_rank, PMIX_UINT16);
            add(pe, PMIX_NODE_RANK, &local_rank, PMIX_UINT16);
            add_number(pe, PMIX_NODEID, 0);
            add_number(pe, PMIX_APPNUM, program);
            add_nested(job, PMIX_PROC_DATA, pe);
        }
    }
}

static pmix_proc_t client_of(int pe)
{
    pmix_proc_t client;
    PMIX_LOAD_PROCID(&client, server.name, pe);
    return client;
}

static void register_job(const struct options *options, const char *scratch)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    void *job = allocated(PMIx_Info_list_start());
    add_number(job, PMIX_JOB_SIZE, server.pes);
    add_number(job, PMIX_UNIV_SIZE, server.pes);
    add_number(job, PMIX_MAX_PROCS, server.pes);
    add_number(job, PMIX_JOB_NUM_APPS, options->program_count);
    add(job, PMIX_TMPDIR, scratch, PMIX_STRING);
    add(job, PMIX_NSDIR, scratch, PMIX_STRING);
    add(job, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    describe_layout(job, host);
    describe_pes(job, options);
    pmix_data_array_t array = as_array(job);
    require(PMIx_server_register_nspace(server.name, server.pes, array.array, array.size, nullptr,
                                        nullptr),
            "register the job");
    PMIX_DATA_ARRAY_DESTRUCT(&array);

    for (int pe = 0; pe < server.pes; pe++) {
        pmix_proc_t client = client_of(pe);
        require(
            PMIx_server_register_client(&client, geteuid(), getegid(), nullptr, nullptr, nullptr),
            "register a PE");
    }
}

void server_start(const struct options *options, hwloc_topology_t topology, const char *scratch)
{
    server.pes = options_total_pes(options);
    server.states = allocated(calloc(server.pes, sizeof *server.states));
    /* The directory's random name also tells this job from every other. */
    PMIX_LOAD_NSPACE(server.name, basename(scratch));
    initialize(topology, scratch);
    register_job(options, scratch);
}

void server_add_settings(int pe, struct words *settings)
{
    pmix_proc_t client = client_of(pe);
    char **from_pmix = nullptr;
    require(PMIx_server_setup_fork(&client, &from_pmix), "prepare a PE");
    words_extend(settings, from_pmix);
    PMIX_ARGV_FREE(from_pmix);
    words_add(settings, "PHOTON_LAUNCHER=oshrun");
    /* Without this, Open MPI 4 takes each process for a job of its own. */
    words_add(settings, "OMPI_MCA_schizo=^orte");
}

enum client_state server_client_state(int pe)
{
    return atomic_load(&server.states[pe]);
}

const struct abort_request *server_abort_request(void)
{
    return atomic_load(&server.abort_request);
}

static void on_deregistered(pmix_status_t, void *semaphore)
{
    sem_post(semaphore);
}

/* PMIx_server_finalize can deadlock after a refused client, and frees nothing that outlives us. */
void server_clean_up(void)
{
    static sem_t done;
    sem_init(&done, 0, 0);
    /* A client's files go when it is deregistered, and the job's when that is. */
    for (int pe = 0; pe < server.pes; pe++) {
        pmix_proc_t client = client_of(pe);
        PMIx_server_deregister_client(&client, on_deregistered, &done);
    }
    PMIx_server_deregister_nspace(server.name, on_deregistered, &done);
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += 2;
    for (int answers = 0; answers <= server.pes; answers++)
        sem_clockwait(&done, CLOCK_MONOTONIC, &deadline);
}
