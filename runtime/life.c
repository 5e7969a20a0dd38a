#include "runtime/life.h"

#include "runtime/collective.h"
#include "runtime/context.h"
#include "runtime/diagnose/observed.h"
#include "runtime/globals.h"
#include "runtime/heap.h"
#include "runtime/profiling.h"

#include <config.h>
#include <stdlib.h>

static atomic_int depth;

static const struct team *world(void)
{
    return SHMEM_TEAM_WORLD->state;
}

static void synchronize_for_the_last_time(const char *call)
{
    if (runtime.checking)
        check_farewell(call);
    teams_quiet();
    ph_farewell(world()->group, call);
}

/* A program that ends well without shmem_finalize must not take its memory from under the others.
 */
static void at_exit(int status)
{
    if (runtime.exiting && ph_job.size > 1)
        exit_end_job(status);
    if (runtime.initialized && status == 0)
        synchronize_for_the_last_time("exit");
}

static void compare_notes(const char *call)
{
    uint64_t identity = globals_identity();
    uint64_t notes[] = {identity, ~identity, runtime.thread_level, runtime.checking};
    collective_maxima(call, notes, sizeof notes / sizeof *notes);
    runtime.any_pe_multithreaded = notes[2] == SHMEM_THREAD_MULTIPLE;
    runtime.checking = notes[3];
    if (notes[0] != ~notes[1]) {
        runtime.programs = ph_alloc_zeroed(ph_job.size, sizeof *runtime.programs);
        ph_allgather(world()->group, call, runtime.programs, &identity, sizeof identity);
    }
}

static void report(const char *call, const struct ph_settings *settings)
{
    if (ph_job.rank == 0 && (settings->print_version || settings->print_info))
        printf("%s (OpenSHMEM %d.%d)\n", PACKAGE_STRING, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION);
    if (ph_job.rank == 0 && settings->print_info)
        ph_settings_describe(stdout);
    const char *network = ph_engine_network();
    if (settings->debug)
        ph_warn(call,
                "%d PEs, %d on this node; network: %s; heap of up to %zu bytes; globals %s; "
                "inlining %s; %s",
                ph_job.size, ph_job.node_size, network ? network : "none", heap_limit(),
                ph_window_mapping(PH_WINDOW_GLOBALS, ph_job.node_rank) ? "mapped" : "not mapped",
                runtime.inlining ? "on" : "off",
                ph_crowding() == PH_ROOMY ? "a core for each PE" : "more PEs than cores");
}

static bool start(const char *call, int thread_level, struct ph_error *error)
{
    struct ph_settings settings;
    if (!ph_settings_read(&settings, error) || !ph_engine_acquire(nullptr, &settings, error))
        return false;
    PH_PROFILED(call);
    runtime.epoch++;
    runtime.thread_level = thread_level;
    runtime.checking = settings.check;
    runtime.mixed_paths = false;
    runtime.peers = ph_alloc_zeroed(ph_job.size, sizeof *runtime.peers);
    teams_open();
    compare_notes(call);
    runtime.observed = runtime.checking || ph_profiling;
    runtime.inlining = !runtime.observed && !profiling_tool_present();
    heap_open(call, settings.heap_floor);
    globals_open(call);
    runtime.all_mapped = ph_job.node_size == ph_job.size && !runtime.mixed_paths;
    context_open_default();
    photon_shmem_layout.my_pe = ph_job.rank;
    photon_shmem_layout.n_pes = runtime.inlining ? ph_job.size : 0;
    ph_engine_at_exit(at_exit);
    report(call, &settings);
    ph_barrier(world()->group, call);
    runtime.initialized = true;
    return true;
}

static bool init(const char *call, int requested, struct ph_error *error)
{
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE)
        return ph_fail(error, "%d is no thread level; pass one of the SHMEM_THREAD_ constants",
                       requested);
    if (depth == 0 && !start(call, requested, error))
        return false;
    depth++;
    return true;
}

int life_init(const char *call, int requested, int *provided)
{
    struct ph_error error;
    if (!init(call, requested, &error)) {
        ph_warn(call, "%s", error.text);
        return -1;
    }
    if (provided)
        *provided = runtime.thread_level;
    return 0;
}

void life_init_or_end_job(const char *call)
{
    struct ph_error error;
    if (!init(call, SHMEM_THREAD_SINGLE, &error))
        ph_fatal(call, "%s", error.text);
}

void life_finalize(const char *call)
{
    /* A forked child inherits exit handlers that may call this. */
    if (depth == 0 || exit_in_progress_here() || ph_engine_is_inherited())
        return;
    if (--depth > 0) {
        collective_barrier(call, world());
        return;
    }
    synchronize_for_the_last_time(call);
    runtime.initialized = false;
    runtime.observed = false;
    collective_forget_sets();
    teams_close();
    globals_close();
    heap_close();
    free(runtime.peers);
    free(runtime.programs);
    runtime.programs = nullptr;
    ph_engine_release();
}

const struct ph_job *life_job(const char *call)
{
    if (!runtime.epoch)
        runtime_not_initialized(call);
    return &ph_job;
}
