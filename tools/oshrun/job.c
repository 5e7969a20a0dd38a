#include "tools/oshrun/job.h"

#include "tools/oshrun/clock.h"
#include "tools/oshrun/guard.h"
#include "tools/oshrun/output.h"
#include "tools/oshrun/process.h"
#include "tools/oshrun/server.h"
#include "transport/base/ranks.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <hwloc/glibc-sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* In seconds. When one PE exits, the others are often about to, with output still to write. */
constexpr double EXIT_GRACE = 0.4;
constexpr double TERM_GRACE = 0.2;   /* from our SIGTERM to SIGKILL */
constexpr double HANDLER_GRACE = 3;  /* the same for a signal that the user sent */
constexpr double LEFTOVER_GRACE = 2; /* for processes that outlive the PEs, such as a tee */
constexpr unsigned READER_GRACE = 3; /* for the last output of a job that was told to end */
constexpr double REPORT_GRACE = 20;  /* for PE 0 to say what the PEs are doing */
enum { MAX_LOCAL_PES = UINT16_MAX }; /* PMIx counts local ranks in 16 bits */

static struct {
    int pes;
    pid_t *pids; /* 0 for a PE that is not running */
    int running;
    bool has_children;
    struct words environment; /* as the user gave it to us */
    hwloc_topology_t topology;
    hwloc_cpuset_t *cpus;
    bool crowded;

    double timeout;
    bool awaits_report;    /* and ends once it is out */
    double desertion_time; /* when a PE that left too early is blamed */
    double term_time;
    double kill_time;

    enum { RUNNING, ABORTED, FAILED, TOLD_TO_END } outcome;
    int status;
    char *message;
} job = {.timeout = NEVER, .desertion_time = NEVER, .term_time = NEVER, .kill_time = NEVER};

static void signal_pes(int signal)
{
    if (process_signal_descendants(signal))
        return;
    for (int pe = 0; pe < job.pes; pe++) {
        if (job.pids[pe] > 0)
            kill(job.pids[pe], signal);
    }
}

/* Takes the message, which may be NULL. The first cause is the one reported. */
static void end_job(int outcome, int status, double grace, char *message)
{
    if (job.outcome != RUNNING) {
        free(message);
        return;
    }
    job.outcome = outcome;
    job.status = status;
    job.message = message;
    job.term_time = now() + grace;
    job.kill_time = job.term_time + TERM_GRACE;
    job.timeout = job.desertion_time = NEVER;
}

static void set_variable(struct words *environment, const char *setting)
{
    size_t name_and_sign = strcspn(setting, "=") + 1;
    for (size_t i = 0; i < environment->count; i++) {
        if (strncmp(environment->items[i], setting, name_and_sign) == 0) {
            free(environment->items[i]);
            environment->items[i] = format("%s", setting);
            return;
        }
    }
    words_add(environment, setting);
}

static struct words environment_of(int pe, const struct program *program)
{
    struct words settings = {};
    server_add_settings(pe, &settings);
    if (job.crowded) /* so that Open MPI yields while it waits */
        words_add(&settings, "OMPI_MCA_mpi_oversubscribe=1");
    if (program->directory) {
        char *full = realpath(program->directory, nullptr);
        words_addf(&settings, "PWD=%s", full ? full : program->directory);
        free(full);
    }
    words_extend(&settings, program->settings.items);
    struct words environment = {};
    words_extend(&environment, job.environment.items);
    for (size_t i = 0; i < settings.count; i++)
        set_variable(&environment, settings.items[i]);
    words_free(&settings);
    return environment;
}

static void start_pe(int pe, const struct program *program, const char *path, int input)
{
    struct words environment = environment_of(pe, program);
    struct launch launch = {
        .path = path,
        .arguments = program->command.items,
        .environment = environment.items,
        .directory = program->directory,
        .streams = {input},
        .signal_if_orphaned = SIGKILL,
    };
    cpu_set_t *cpus = nullptr;
    if (job.cpus && hwloc_topology_is_thissystem(job.topology)) {
        int count = hwloc_bitmap_last(job.cpus[pe]) + 1;
        launch.cpus = cpus = allocated(CPU_ALLOC(count));
        launch.cpus_size = CPU_ALLOC_SIZE(count);
        hwloc_cpuset_to_glibc_sched_affinity(job.topology, job.cpus[pe], cpus, launch.cpus_size);
    }
    output_connect(pe, &launch.streams[STDOUT_FILENO], &launch.streams[STDERR_FILENO]);
    pid_t pid = process_start(&launch);
    if (pid > 0) {
        job.pids[pe] = pid;
        job.running++;
    } else {
        int error = errno;
        end_job(FAILED, error == ENOENT ? 127 : 126, 0,
                format("cannot run %s as PE %d: %s", path, pe, strerror(error)));
    }
    close(launch.streams[STDOUT_FILENO]);
    close(launch.streams[STDERR_FILENO]);
    CPU_FREE(cpus);
    words_free(&environment);
}

static void start_pes(const struct options *options)
{
    int no_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (no_input < 0)
        err(EXIT_FAILURE, "cannot open /dev/null");
    for (int pe = 0, i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        char *path = process_locate(program->command.items[0], program->directory);
        for (int end = pe + program->pes; pe < end && job.outcome == RUNNING; pe++)
            start_pe(pe, program, path, pe == 0 ? STDIN_FILENO : no_input);
        free(path);
    }
    close(no_input);
}

static void judge_exit(int pe, int wait_status)
{
    int status = process_exit_status(wait_status);
    if (WIFSIGNALED(wait_status)) {
        int signal = WTERMSIG(wait_status);
        /* A PE can notice another's death, and abort, before we hear of it. */
        if (job.outcome == ABORTED && signal != SIGTERM) {
            free(job.message);
            job.outcome = RUNNING;
        }
        end_job(FAILED, status, 0,
                format("PE %d was killed by signal %d (SIG%s: %s)%s", pe, signal,
                       sigabbrev_np(signal) ? sigabbrev_np(signal) : "RT", strsignal(signal),
                       WCOREDUMP(wait_status) ? " and dumped core"
                       : signal == SIGKILL    ? ", perhaps for lack of memory"
                                              : ""));
    } else if (status != 0) {
        end_job(FAILED, status, EXIT_GRACE, format("PE %d exited with status %d", pe, status));
    }
}

static void reap_children(void)
{
    pid_t pid;
    int wait_status;
    while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0) {
        for (int pe = 0; pe < job.pes; pe++) {
            if (job.pids[pe] == pid) {
                job.pids[pe] = 0;
                job.running--;
                judge_exit(pe, wait_status);
            }
        }
    }
    job.has_children = pid == 0;
}

/* A PE that has exited although those still running may wait for it, or -1. */
static int find_deserter(void)
{
    int absent = -1;
    bool someone_waits = false;
    for (int pe = 0; pe < job.pes && job.running > 0 && job.running < job.pes; pe++) {
        enum client_state state = server_client_state(pe);
        if (job.pids[pe] > 0)
            someone_waits |= state == CLIENT_ACTIVE;
        else if (state == CLIENT_ACTIVE)
            return pe;
        else if (state == CLIENT_ABSENT && absent < 0)
            absent = pe;
    }
    return someone_waits ? absent : -1;
}

static void check_clients(void)
{
    const struct abort_request *request = server_abort_request();
    if (request) {
        /* Only 8 bits of a status survive, and a failure must not turn into success. */
        int status = request->status != 0 && request->status % 256 == 0 ? 1 : request->status & 255;
        end_job(ABORTED, status, 0,
                *request->message ? format("PE %d aborted the job with status %d: %s", request->pe,
                                           request->status, request->message)
                                  : nullptr);
    }
    int deserter = job.outcome == RUNNING ? find_deserter() : -1;
    job.desertion_time = deserter < 0 ? NEVER : earlier(job.desertion_time, now() + EXIT_GRACE);
    if (now() >= job.desertion_time)
        end_job(FAILED, EXIT_FAILURE, 0,
                format("PE %d exited without %s, and the other PEs would wait for it forever",
                       deserter,
                       server_client_state(deserter) == CLIENT_ABSENT
                           ? "initializing (shmem_init, MPI_Init)"
                           : "finalizing (shmem_finalize, MPI_Finalize)"));
}

/* As in a pipeline, a reader that has had enough is not worth a message. */
static void check_output(void)
{
    int error = output_error();
    if (error == EPIPE)
        end_job(FAILED, 128 + SIGPIPE, 0, nullptr);
    else if (error != 0)
        end_job(FAILED, EXIT_FAILURE, 0, format("cannot write the output: %s", strerror(error)));
}

/* What we know of the PEs ourselves, for when PE 0 cannot tell more. */
static void print_census(void)
{
    static const char *const states[] = {[CLIENT_ABSENT] =
                                             "running, but not initialized (shmem_init, MPI_Init)",
                                         [CLIENT_ACTIVE] = "initializing or initialized",
                                         [CLIENT_FINISHED] = "running after finalizing",
                                         "ended"};
    const int ended = CLIENT_FINISHED + 1;
    int *ranks = allocated(calloc(job.pes, sizeof *ranks));
    output_log("PE 0 cannot gather a report. This much is known:");
    for (int state = 0; state <= ended; state++) {
        size_t count = 0;
        for (int pe = 0; pe < job.pes; pe++) {
            if ((job.pids[pe] > 0 ? (int)server_client_state(pe) : ended) == state)
                ranks[count++] = pe;
        }
        char *line =
            count ? format("  %s: %s", ph_ranks_text(ranks, count).text, states[state]) : nullptr;
        if (line)
            output_log(line);
        free(line);
    }
    free(ranks);
}

/* Returns whether a report is on its way. */
static bool request_report(void)
{
    if (process_signal_thread("photon-report", SIGURG))
        return true;
    print_census();
    return false;
}

static void handle_event(struct event event)
{
    if (event.kind == EVENT_INQUIRY)
        request_report();
    if (event.kind == EVENT_REPORTED && job.awaits_report) {
        job.awaits_report = false;
        job.term_time = now();
        job.kill_time = job.term_time + TERM_GRACE;
    }
    if (event.kind == EVENT_NONE || event.kind == EVENT_INQUIRY || event.kind == EVENT_REPORTED)
        return;
    if (event.kind == EVENT_ORPHANED) {
        end_job(TOLD_TO_END, 128 + SIGKILL, 0, nullptr);
        job.kill_time = now();
        return;
    }
    if (!event.from_terminal)
        signal_pes(event.signal);
    if (event.kind == EVENT_STOP && job.outcome == RUNNING) {
        end_job(TOLD_TO_END, 128 + event.signal, HANDLER_GRACE,
                format("ended the job on SIG%s", sigabbrev_np(event.signal)));
    }
}

static bool any_client_active(void)
{
    for (int pe = 0; pe < job.pes; pe++) {
        if (server_client_state(pe) == CLIENT_ACTIVE)
            return true;
    }
    return false;
}

static void supervise(double timeout)
{
    double leftover_time = NEVER;
    for (;;) {
        double deadline = earlier(earlier(job.timeout, job.desertion_time),
                                  earlier(earlier(job.term_time, job.kill_time), leftover_time));
        handle_event(guard_wait(deadline));
        reap_children();
        check_clients();
        check_output();
        if (!job.has_children || now() >= job.kill_time)
            return;
        if (now() >= job.timeout) {
            job.awaits_report = request_report();
            end_job(TOLD_TO_END, STATUS_TIMEOUT, job.awaits_report ? REPORT_GRACE : 0,
                    format(TIMEOUT_MESSAGE, timeout));
        }
        if (job.running == 0)
            leftover_time = earlier(leftover_time, now() + LEFTOVER_GRACE);
        if (now() >= leftover_time) {
            leftover_time = NEVER;
            end_job(FAILED, any_client_active() ? EXIT_FAILURE : EXIT_SUCCESS, 0,
                    format("ended the processes that the PEs left running"));
        }
        if (now() >= job.term_time) {
            job.term_time = NEVER;
            signal_pes(SIGTERM);
        }
    }
}

static void check_resources(const struct options *options)
{
    if (options->pes_per_host > 0 && options->hosts.count == 0 && job.pes > options->pes_per_host)
        errx(STATUS_USAGE, "%d PEs do not fit on one host at %d each; name more with --host",
             job.pes, options->pes_per_host);
    if (job.pes > MAX_LOCAL_PES)
        errx(STATUS_USAGE, "one host can run at most %d PEs", MAX_LOCAL_PES);
    for (int i = 0; i < options->program_count; i++) {
        const char *directory = options->programs[i].directory;
        if (directory && access(directory, X_OK) != 0)
            err(STATUS_USAGE, "--wdir %s", directory);
    }
    /* Two pipes and a socket for each PE. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    int needed = 3 * job.pes + 32;
    if (files.rlim_max < (rlim_t)needed)
        errx(EXIT_FAILURE, "%d PEs need %d open files, but the limit is %lu; raise ulimit -Hn",
             job.pes, needed, (unsigned long)files.rlim_max);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

/* Under another launcher, its PMIx variables would lead our server and PEs astray. */
static void adopt_environment(const struct options *options)
{
    struct words given = {};
    words_extend(&given, environ);
    for (size_t i = 0; i < given.count; i++) {
        char *setting = given.items[i];
        if (starts_with(setting, "PMIX_") && !starts_with(setting, "PMIX_MCA_") &&
            !starts_with(setting, "PMIX_INSTALL_PREFIX="))
            unsetenv(strsep(&setting, "="));
    }
    words_free(&given);
    words_extend(&job.environment, environ);
    /* Binding goes by the number of threads that the PEs will see. */
    for (char **setting = options->programs[0].settings.items; setting && *setting; setting++) {
        if (starts_with(*setting, "OMP_NUM_THREADS="))
            putenv(*setting);
    }
}

static void give_up_on_reader(int)
{
    _exit(job.status);
}

int job_run(struct options *options, const char *scratch)
{
    if (options->timeout > 0)
        job.timeout = now() + options->timeout;
    adopt_environment(options);
    job.topology = binding_load_topology();
    if (options_total_pes(options) == 0)
        options->programs[0].pes = options->pes_per_host > 0
                                       ? options->pes_per_host
                                       : binding_default_pes(job.topology, &options->placement);
    job.pes = options_total_pes(options);
    check_resources(options);
    job.pids = allocated(calloc(job.pes, sizeof *job.pids));
    job.crowded = binding_is_crowded(job.topology, &options->placement, job.pes);
    job.cpus = binding_plan(job.topology, &options->placement, job.pes);

    server_start(options, job.topology, scratch);
    output_start(job.pes, options->tag_output);
    start_pes(options);
    supervise(options->timeout);

    process_kill_descendants();
    server_clean_up();
    guard_clean_up();
    if (job.outcome == TOLD_TO_END) {
        signal(SIGALRM, give_up_on_reader);
        alarm(READER_GRACE);
    } else {
        guard_release_signals();
    }
    output_drain();
    check_output();
    if (job.message)
        output_report(job.message);
    return job.status;
}
