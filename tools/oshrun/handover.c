#include "tools/oshrun/handover.h"

#include "tools/oshrun/clock.h"
#include "tools/oshrun/guard.h"
#include "tools/oshrun/process.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Seconds that a launcher gets to end its PEs on the other hosts. */
constexpr double LAUNCHER_GRACE = 10;
/* Nothing tells us when the PEs' report is out, so it gets a fixed time. */
constexpr double REPORT_TIME = 2.5;
constexpr double PES_HEARD_PER_SECOND = 1000;

static long number_in(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text && *text ? strtol(text, nullptr, 10) : otherwise;
}

static bool in_slurm_allocation(void)
{
    return number_in("SLURM_JOB_ID", 0) > 0;
}

bool handover_needed(const struct options *options)
{
    if (options->hosts.count > 0)
        return !hosts_all_local(&options->hosts);
    /* Slurm numbers its batch and interactive steps from here up; a lower step is a task that
     * srun has placed already. */
    const long first_special_step = 0xfffffff0;
    if (!in_slurm_allocation() ||
        number_in("SLURM_STEP_ID", first_special_step) < first_special_step)
        return false;
    /* salloc may leave the user on a login node, where SLURMD_NODENAME is not set. */
    return number_in("SLURM_JOB_NUM_NODES", 1) > 1 || !getenv("SLURMD_NODENAME");
}

/* Whether the file behind any links has that in its name. */
static bool is_really(const char *path, const char *name)
{
    char *real = realpath(path, nullptr);
    bool found = real && strstr(basename(real), name);
    free(real);
    return found;
}

/* Starts the command with the launcher's full path, from which mpirun finds its daemon. */
static void add_launcher(struct words *command)
{
    const char *chosen = getenv("OSHRUN_LAUNCHER");
    words_split(command, chosen ? chosen : "", " \t\r\n");
    if (command->count > 0) {
        char *path = process_search(command->items[0], getenv("PATH"));
        if (path && !strchr(command->items[0], '/')) {
            free(command->items[0]);
            command->items[0] = path;
        } else {
            free(path);
        }
        return;
    }
    static const char *const names[] = {"srun", "prterun", "mpirun", "mpirun.openmpi"};
    for (size_t i = in_slurm_allocation() ? 0 : 1; i < sizeof names / sizeof *names; i++) {
        char *path = process_search(names[i], getenv("PATH"));
        if (path && !is_really(path, "hydra")) /* MPICH's mpirun offers no PMIx */
            words_add(command, path);
        free(path);
        if (command->count > 0)
            return;
    }
    errx(127, "a job on other hosts needs prterun (from PRRTE) or Open MPI's mpirun in PATH, or "
              "srun inside a Slurm allocation; on Debian, install openmpi-bin on every host");
}

/* A file, because thousands of hosts do not fit in an argument. */
static char *write_hostfile(const struct options *options, const char *scratch, bool line_per_pe)
{
    char *path = format("%s/hosts", scratch);
    FILE *file = mkdir(scratch, S_IRWXU) == 0 ? fopen(path, "we") : nullptr;
    if (!file)
        err(EXIT_FAILURE, "cannot write %s (TMPDIR chooses another place)", path);
    const struct hosts *hosts = &options->hosts;
    bool round_robin = options->placement.map_unit == UNIT_HOST && !options->placement.pes_per_unit;
    int unplaced = line_per_pe ? options_total_pes(options) : 0;
    for (int round = 0; unplaced > 0; round++) {
        for (int i = 0; i < hosts->count; i++) {
            int share = round_robin ? round < hosts->items[i].slots : hosts->items[i].slots;
            for (; share > 0 && unplaced > 0; share--, unplaced--)
                fprintf(file, "%s\n", hosts->items[i].name);
        }
    }
    for (int i = 0; !line_per_pe && i < hosts->count; i++)
        fprintf(file, "%s slots=%d\n", hosts->items[i].name, hosts->items[i].slots);
    if (fclose(file) != 0)
        err(EXIT_FAILURE, "cannot write %s", path);
    return path;
}

/* env sets the values, so that they reach the PEs exactly and do not affect the launcher. */
static void add_program(struct words *command, const struct program *program)
{
    char *path = process_locate(program->command.items[0], program->directory);
    if (program->settings.count > 0) {
        words_add(command, "env");
        words_extend(command, program->settings.items);
        if (strchr(path, '=')) /* env would take it for one more setting */
            words_extend(command, (char *[]){"/bin/sh", "-c", "exec \"$@\"", "sh", nullptr});
    }
    words_add(command, path);
    free(path);
    words_extend(command, program->command.items + 1);
}

static char *directory_of(const struct program *program)
{
    if (program->directory && program->directory[0] == '/')
        return format("%s", program->directory);
    /* This keeps the symbolic links of PWD, which other hosts are more likely to share. */
    char *here = get_current_dir_name();
    if (!here)
        err(EXIT_FAILURE, "cannot find the working directory");
    char *path =
        program->directory ? format("%s/%s", here, program->directory) : format("%s", here);
    free(here);
    return path;
}

static bool is_passed_on(const char *name, const struct options *options)
{
    for (size_t i = 0; i < options->exported.count; i++) {
        const char *pattern = options->exported.items[i];
        size_t stem = strcspn(pattern, "*");
        if (pattern[stem] ? strncmp(name, pattern, stem) == 0 : strcmp(name, pattern) == 0)
            return true;
    }
    return starts_with(name, "SHMEM_") || starts_with(name, "SMA_") ||
           starts_with(name, "PHOTON_") || starts_with(name, "LCI_") || starts_with(name, "FI_");
}

static void add_exports(struct words *command, const struct options *options)
{
    for (char **setting = environ; *setting; setting++) {
        char *name = allocated(strndup(*setting, strcspn(*setting, "=")));
        if (is_passed_on(name, options))
            words_extend(command, (char *[]){"-x", name, nullptr});
        free(name);
    }
}

static void add_option(struct words *command, const char *name, const char *value)
{
    words_add(command, name);
    words_add(command, value);
}

static void add_mpirun_mapping(struct words *command, const struct options *options,
                               const char *scratch, bool is_version_4)
{
    const struct placement *placement = &options->placement;
    bool by_hardware = placement->map_unit >= UNIT_HWTHREAD || placement->cores_per_pe > 0;
    /* Their default may put a threaded PE on one core, or refuse more PEs than cores. */
    if (placement->bind_to)
        add_option(command, "--bind-to", placement->bind_to);
    else if (!by_hardware)
        add_option(command, "--bind-to", "none");

    /* Open MPI 4 moves this host to the front of the list, except with its sequential mapper,
     * which does not bind. */
    bool sequential = is_version_4 && options->hosts.count > 0 && !by_hardware &&
                      placement->bind_unit <= UNIT_NONE;
    if (options->hosts.count > 0) {
        char *hostfile = write_hostfile(options, scratch, sequential);
        add_option(command, sequential ? "--default-hostfile" : "--hostfile", hostfile);
        free(hostfile);
    }
    if (sequential) {
        words_split(command, "--mca rmaps seq", " ");
    } else if (!placement->map_by && options->hosts.count == 0 && options->pes_per_host > 0) {
        words_add(command, "--map-by");
        words_addf(command, "ppr:%d:node", options->pes_per_host);
    } else {
        add_option(command, "--map-by", placement->map_by ? placement->map_by : "slot");
    }
}

static void translate_for_mpirun(struct words *command, const struct options *options,
                                 const char *scratch)
{
    const struct placement *placement = &options->placement;
    bool is_version_4 = is_really(command->items[0], "orterun");
    words_add(command, "--allow-run-as-root");
    /* The list replaces their default one. */
    words_split(command, is_version_4 ? "--mca" : "--prtemca", " ");
    add_option(command, "ess_base_forward_signals", "SIGURG,SIGUSR1,SIGUSR2,SIGTSTP,SIGCONT");
    add_mpirun_mapping(command, options, scratch, is_version_4);
    if (placement->use_hwthreads)
        words_add(command, "--use-hwthread-cpus");
    if (placement->report)
        words_split(command, is_version_4 ? "--report-bindings" : "--display bind", " ");
    if (options->tag_output)
        words_split(command, is_version_4 ? "--tag-output" : "--output tag", " ");
    words_extend(command, options->launcher_flags.items);

    for (int i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        if (i > 0)
            words_add(command, ":");
        if (program->pes > 0) {
            words_add(command, "-n");
            words_addf(command, "%d", program->pes);
        }
        char *directory = directory_of(program);
        add_option(command, "--wdir", directory);
        free(directory);
        add_exports(command, options);
        add_program(command, program);
    }
}

/* srun's --multi-prog cannot pass every argument unchanged, nor set a directory; a shell can. */
static void add_dispatcher(struct words *command, const struct options *options)
{
    char *script = nullptr;
    size_t size;
    FILE *text = allocated(open_memstream(&script, &size));
    for (int end = 0, i = 0; i < options->program_count; i++) {
        const struct program *program = &options->programs[i];
        struct words line = {};
        add_program(&line, program);
        char *directory = directory_of(program);
        end += program->pes;
        fprintf(text, "if [ \"$SLURM_PROCID\" -lt %d ]; then cd ", end);
        print_quoted(text, directory);
        fputs(" || exit; exec ", text);
        words_print(text, &line);
        fputs("; fi; ", text);
        free(directory);
        words_free(&line);
    }
    fclose(text);
    words_extend(command, (char *[]){"/bin/sh", "-c", script, nullptr});
    free(script);
}

static void add_slurm_binding(struct words *command, const struct placement *placement)
{
    static const char *const names[] = {
        [UNIT_NONE] = "none",  [UNIT_HOST] = "none",  [UNIT_HWTHREAD] = "threads",
        [UNIT_CORE] = "cores", [UNIT_L1] = "cores",   [UNIT_L2] = "cores",
        [UNIT_L3] = "ldoms",   [UNIT_NUMA] = "ldoms", [UNIT_PACKAGE] = "sockets",
    };
    if (placement->bind_unit != UNIT_DEFAULT)
        words_addf(command, "--cpu-bind=%s%s", placement->report ? "verbose," : "",
                   names[placement->bind_unit]);
    else if (placement->report)
        words_add(command, "--cpu-bind=verbose");
    if (placement->cores_per_pe > 0)
        words_addf(command, "--cpus-per-task=%d", placement->cores_per_pe);
}

static void translate_for_srun(struct words *command, const struct options *options,
                               const char *scratch)
{
    const struct placement *placement = &options->placement;
    bool names_plugin = false;
    for (size_t i = 1; i < command->count; i++)
        names_plugin |= starts_with(command->items[i], "--mpi");
    if (!names_plugin)
        words_add(command, "--mpi=pmix");
    words_split(command, "--export=ALL --kill-on-bad-exit=1 --input=0", " ");

    int pes = options_total_pes(options);
    if (placement->pes_per_unit > 0 && placement->map_unit != UNIT_HOST)
        errx(STATUS_USAGE, "--map-by %s has no equal in srun; use -ppn, or srun --mpi=pmix itself",
             placement->map_by);
    long nodes = number_in("SLURM_JOB_NUM_NODES", 1);
    if (options->hosts.count > 0) {
        char *hostfile = write_hostfile(options, scratch, true);
        setenv("SLURM_HOSTFILE", hostfile, 1);
        free(hostfile);
        words_add(command, "--distribution=arbitrary");
        /* These describe the whole allocation, and would contradict the file. */
        unsetenv("SLURM_NNODES");
        unsetenv("SLURM_JOB_NUM_NODES");
        unsetenv("SLURM_NTASKS_PER_NODE");
    } else if (options->pes_per_host > 0) {
        if (pes == 0)
            pes = (int)(nodes * options->pes_per_host);
        words_addf(command, "--nodes=%d", (pes - 1) / options->pes_per_host + 1);
        words_addf(command, "--ntasks-per-node=%d", options->pes_per_host);
    } else {
        if (pes > 0 && pes < nodes)
            words_addf(command, "--nodes=%d", pes);
        if (placement->map_unit == UNIT_HOST)
            words_add(command, "--distribution=cyclic");
    }
    if (pes > 0)
        words_addf(command, "--ntasks=%d", pes);
    if (options->oversubscribe)
        words_add(command, "--overcommit");
    if (options->tag_output)
        words_add(command, "--label");
    add_slurm_binding(command, placement);

    if (options->program_count > 1) {
        add_dispatcher(command, options);
        return;
    }
    char *directory = directory_of(options->programs);
    words_addf(command, "--chdir=%s", directory);
    free(directory);
    add_program(command, options->programs);
}

static bool is_srun(const struct words *command)
{
    return strcmp(basename(command->items[0]), "srun") == 0;
}

static pid_t start(const struct words *command)
{
    return process_start(&(struct launch){
        .path = command->items[0],
        .arguments = command->items,
        .environment = environ,
        .streams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
        .signal_if_orphaned = SIGTERM,
    });
}

/* PE 0 takes SIGURG for the request, and other processes ignore it. srun would not pass it on. */
static void request_report(pid_t launcher, bool through_slurm)
{
    if (!through_slurm) {
        kill(launcher, SIGURG);
        return;
    }
    struct words command = {};
    words_split(&command, "scancel --signal=URG", " ");
    words_addf(&command, "%ld", number_in("SLURM_JOB_ID", 0));
    if (start(&command) < 0)
        warn("cannot run scancel to ask the PEs what they are doing");
    words_free(&command);
}

static int await_launcher(pid_t launcher, bool through_slurm, const struct options *options)
{
    double deadline = options->timeout > 0 ? now() + options->timeout : NEVER;
    int forced_status = 0;
    bool told_to_end = false;
    for (;;) {
        struct event event = guard_wait(deadline);
        int wait_status;
        if (waitpid(launcher, &wait_status, WNOHANG) == launcher)
            return forced_status ? forced_status : process_exit_status(wait_status);
        bool overdue = now() >= deadline;
        if (event.kind == EVENT_SIGNAL && !event.from_terminal)
            kill(launcher, event.signal);
        if (event.kind == EVENT_INQUIRY)
            request_report(launcher, through_slurm);
        if (told_to_end && overdue)
            return forced_status;
        if (!forced_status && overdue) {
            warnx(TIMEOUT_MESSAGE, options->timeout);
            forced_status = STATUS_TIMEOUT;
            request_report(launcher, through_slurm);
            deadline = now() + REPORT_TIME + options_total_pes(options) / PES_HEARD_PER_SECOND;
        } else if (!told_to_end &&
                   (overdue || event.kind == EVENT_STOP || event.kind == EVENT_ORPHANED)) {
            /* All of them end the job on one SIGTERM; srun takes a SIGINT for a status query. */
            kill(launcher, SIGTERM);
            told_to_end = true;
            forced_status = forced_status ? forced_status : 128 + event.signal;
            deadline = now() + LAUNCHER_GRACE;
        }
    }
}

int handover_run(const struct options *options, const char *scratch)
{
    unsetenv("PHOTON_LAUNCHER"); /* it promises our own PMIx server */
    struct words command = {};
    add_launcher(&command);
    bool through_slurm = is_srun(&command);
    if (through_slurm)
        translate_for_srun(&command, options, scratch);
    else
        translate_for_mpirun(&command, options, scratch);
    if (options->verbose) {
        words_print(stderr, &command);
        fputc('\n', stderr);
    }
    pid_t launcher = start(&command);
    if (launcher < 0)
        err(127, "cannot run the launcher %s", command.items[0]);
    words_free(&command);
    int status = await_launcher(launcher, through_slurm, options);
    guard_clean_up();
    return status;
}
